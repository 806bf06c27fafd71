// On another maker's processor MKL takes slower kernels and turns its JIT off. Preloading this
// answers its question about the maker, so that it runs at its best everywhere.

extern "C" {

int mkl_serv_intel_cpu_true() { return 1; }

// MKL 2026 asks for the function instead of calling it by name.
decltype(&mkl_serv_intel_cpu_true) mkl_serv_get_cpu_true() { return &mkl_serv_intel_cpu_true; }
}

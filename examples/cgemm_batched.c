// Squares the three Pauli matrices in one aclblasCgemmBatched call; each gives the identity.
// The program is written as for an Ascend card, and runs on the device in TILEWRIGHT_DEVICE.
//
//   cc cgemm_batched.c $(pkg-config --cflags --libs ops_blas)

#include <acl/acl.h>
#include <cann_ops_blas.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBatch = 3, kSide = 2, kElements = kSide * kSide };

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "status %d: %s\n", status, aclGetRecentErrMsg());
  exit(EXIT_FAILURE);
}

static void* to_device(const void* host, size_t bytes) {
  void* device = NULL;
  check(aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclrtMemcpy(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  return device;
}

// The array of pointers is device memory too.
static void* pointers_to(aclblasComplex* matrices) {
  aclblasComplex* pointers[kBatch];
  for (int i = 0; i < kBatch; ++i) pointers[i] = matrices + i * kElements;
  return to_device(pointers, sizeof pointers);
}

int main(void) {
  // Column-major, as {real, imaginary}.
  const aclblasComplex pauli[kBatch][kElements] = {
      {{0, 0}, {1, 0}, {1, 0}, {0, 0}},
      {{0, 0}, {0, 1}, {0, -1}, {0, 0}},
      {{1, 0}, {0, 0}, {0, 0}, {-1, 0}},
  };
  aclblasComplex squares[kBatch][kElements] = {{{0, 0}}};
  const aclblasComplex alpha = {1, 0};
  const aclblasComplex beta = {0, 0};

  aclrtStream stream = NULL;
  aclblasHandle_t handle = NULL;
  check(aclInit(NULL));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));
  check(aclblasCreate(&handle));
  check(aclblasSetStream(handle, stream));

  void* a = to_device(pauli, sizeof pauli);
  void* c = to_device(squares, sizeof squares);
  void* a_array = pointers_to(a);
  void* c_array = pointers_to(c);
  check(aclblasCgemmBatched(handle, ACLBLAS_OP_N, ACLBLAS_OP_N, kSide, kSide, kSide, &alpha,
                            a_array, kSide, a_array, kSide, &beta, c_array, kSide, kBatch));
  check(aclrtSynchronizeStream(stream));
  check(aclrtMemcpy(squares, sizeof squares, c, sizeof squares, ACL_MEMCPY_DEVICE_TO_HOST));

  for (int i = 0; i < kBatch; ++i) {
    printf("%c squared:", "XYZ"[i]);
    for (int j = 0; j < kElements; ++j) printf(" %g%+gi", squares[i][j].real, squares[i][j].imag);
    printf("\n");
  }

  check(aclrtFree(c_array));
  check(aclrtFree(a_array));
  check(aclrtFree(c));
  check(aclrtFree(a));
  check(aclblasDestroy(handle));
  check(aclrtDestroyStream(stream));
  check(aclrtResetDevice(0));
  check(aclFinalize());
  return EXIT_SUCCESS;
}

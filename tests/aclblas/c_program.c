/* The headers as C99, and the values that programs compiled against the vendor's rely on. */

#include <cann_ops_blas.h>
#include <stdio.h>

/* A program that ignores every status must get more of them, and not crash on its handle. */
static void carry_on_regardless(void) {
  float x = 1;
  aclblasHandle_t handle = (aclblasHandle_t)0xBAD;
  printf("create %d ", aclblasCreate(&handle));
  printf("gemm %d\n",
         aclblasSgemm(handle, ACLBLAS_OP_N, ACLBLAS_OP_N, 1, 1, 1, &x, &x, 1, &x, 1, &x, &x, 1));
}

static int refused(int status) {
  printf("%d %s\n", status, aclGetRecentErrMsg());
  carry_on_regardless();
  return 1;
}

int main(void) {
  /* A, B and C. */
  aclblasComplex host[3] = {{1, 2}, {3, 4}, {0, 0}};
  const aclblasComplex one = {1, 0}, zero = {0, 0};
  aclblasComplex* device = NULL;
  struct _aclblas_handle* handle = NULL;
  enum aclblasOperation conjugate = ACLBLAS_OP_C;
  int status = aclInit(NULL);

  if (!status) status = aclblasCreate(&handle);
  if (!status) status = aclrtMalloc((void**)&device, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
  if (!status)
    status = aclrtMemcpy(device, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
  if (!status)
    status = aclblasCgemm(handle, conjugate, ACLBLAS_OP_N, 1, 1, 1, &one, device, 1, device + 1, 1,
                          &zero, device + 2, 1);
  if (!status)
    status = aclrtMemcpy(host, sizeof host, device, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
  if (status) return refused(status);

  printf("product %g%+gi\n", host[2].real, host[2].imag);
  printf("values %d %d %d %d %d %d %d %d %d %d %d\n", ACLBLAS_STATUS_INVALID_VALUE,
         ACLBLAS_STATUS_NOT_SUPPORTED, ACLBLAS_STATUS_HANDLE_IS_NULLPTR, ACLBLAS_OP_N,
         ACLBLAS_COMPUTE_32I, ACLBLAS_GEMM_ALGO7, ACL_FLOAT16, ACL_COMPLEX64, ACL_BF16,
         ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN);
  return aclrtFree(device) || aclblasDestroy(handle) || aclFinalize();
}

// Array kernels, for comparison with Cachegrind. The alignment gives each element the same set in both builds.
enum { kSide = 200, kLength = 100000 };
#define KERNEL __attribute__((noinline)) void

_Alignas(4096) double a[kSide][kSide], b[kSide][kSide], c[kSide][kSide];
_Alignas(4096) double x[kLength], y[kLength];
_Alignas(4096) int indices[kLength];
_Alignas(4096) double square[256][256];
double result;

KERNEL fill(void) {
  for (int i = 0; i < kLength; i++) {
    x[i] = i;
    indices[i] = (int)(i * 2654435761U % kLength);
  }
}

KERNEL triad(void) {
  for (int i = 0; i < kLength; i++)
    y[i] += 3 * x[i];
}

KERNEL gather(void) {
  double sum = 0;
  for (int i = 0; i < kLength; i++)
    sum += x[indices[i]];
  result = sum;
}

KERNEL transpose(void) {
  for (int i = 0; i < kSide; i++)
    for (int j = 0; j < kSide; j++)
      b[j][i] = a[i][j];
}

KERNEL stencil(void) {
  for (int i = 1; i < kSide - 1; i++)
    for (int j = 1; j < kSide - 1; j++)
      c[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
}

KERNEL multiply(void) {
  for (int i = 0; i < kSide / 10; i++)
    for (int j = 0; j < kSide; j++) {
      double sum = 0;
      for (int k = 0; k < kSide; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

KERNEL columns(void) {
  double sum = 0;
  for (int j = 0; j < 256; j++)
    for (int i = 0; i < 256; i++)
      sum += square[i][j];
  result = sum;
}

int main(void) {
  fill();
  triad();
  gather();
  transpose();
  stencil();
  multiply();
  columns();
  return 0;
}

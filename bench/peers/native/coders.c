// Times native Reed-Solomon encoding: built with -DWITH_ISAL or -DWITH_JERASURE.
// Usage: coders K R PIECE_BYTES ROUNDS SAMPLE_MS. Prints each round's MB/s of data.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_PIECES = 32 };

static int k, r, piece_bytes;
static unsigned char *pieces[MOST_PIECES];

#ifdef WITH_ISAL
#include <isa-l.h>

static unsigned char matrix[MOST_PIECES * MOST_PIECES];
static unsigned char tables[32 * MOST_PIECES * MOST_PIECES];

static void prepare(void) {
  gf_gen_cauchy1_matrix(matrix, k + r, k);
  ec_init_tables(k, r, matrix + k * k, tables);
}

static void encode(void) { ec_encode_data(piece_bytes, k, r, tables, pieces, pieces + k); }

static int term(int row, int column, int byte) {
  return gf_mul(matrix[(k + row) * k + column], byte);
}
#else
#include <jerasure.h>
#include <reed_sol.h>

static int *matrix;

static void prepare(void) { matrix = reed_sol_vandermonde_coding_matrix(k, r, 8); }

static void encode(void) {
  jerasure_matrix_encode(k, r, 8, matrix, (char **)pieces, (char **)pieces + k, piece_bytes);
}

static int term(int row, int column, int byte) {
  return galois_single_multiply(matrix[row * k + column], byte, 8);
}
#endif

static int parity_is_right(void) {
  for (int row = 0; row < r; row++) {
    for (int at = 0; at < piece_bytes; at++) {
      int sum = 0;
      for (int column = 0; column < k; column++) sum ^= term(row, column, pieces[column][at]);
      if (sum != pieces[k + row][at]) return 0;
    }
  }
  return 1;
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  if (argc != 6) return 2;
  k = atoi(argv[1]);
  r = atoi(argv[2]);
  piece_bytes = atoi(argv[3]);
  if (k + r > MOST_PIECES) return 2;
  for (int i = 0; i < k + r; i++) {
    pieces[i] = aligned_alloc(64, piece_bytes);
    for (int at = 0; at < piece_bytes; at++) pieces[i][at] = rand();
  }
  prepare();
  encode();
  if (!parity_is_right()) return 1;
  for (int round = atoi(argv[4]); round > 0; round--) {
    double start = now_ms(), elapsed, calls = 0;
    do {
      encode();
      calls++;
    } while ((elapsed = now_ms() - start) < atof(argv[5]));
    printf("%f\n", calls * k * piece_bytes / 1e3 / elapsed);
  }
  return 0;
}

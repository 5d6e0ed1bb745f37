import type { ErrorCode } from "@annalist/library";

/** Any other failure exits with 1. */
export const EXIT_CODES: Partial<Record<ErrorCode, number>> = {
  invalid: 2,
  too_large: 2,
  not_found: 3,
  conflict: 4,
  corrupt: 5,
};

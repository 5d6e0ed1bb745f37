import { config } from "zod";

// Before any schema is made, or zod would try to compile it, which the content security policy forbids.
config({ jitless: true });

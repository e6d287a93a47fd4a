// Package policies records what a real API server says under ValidatingAdmissionPolicies, in tables that capiwasm's
// Rust tests replay. It runs in `make verify`.
package policies

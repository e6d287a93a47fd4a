//go:build !wasip1

package extension

// warmUp has nothing to do, since there is no snapshot.
func warmUp() {}

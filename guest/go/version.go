package capiwasm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Version is a version to compare with others.
type Version struct{ Major, Minor, Patch int }

// ParseVersion reads a version such as v1.33.1. The v, the patch number and a suffix are optional, and the suffix is
// ignored: a release candidate has the features of its release.
func ParseVersion(text string) (Version, error) {
	bare := strings.TrimPrefix(text, "v")
	if suffix := strings.IndexAny(bare, "-+"); suffix >= 0 {
		bare = bare[:suffix]
	}
	parts := strings.Split(bare, ".")
	ok := len(parts) == 2 || len(parts) == 3
	var numbers [3]int
	for i := 0; ok && i < len(parts); i++ {
		number, err := strconv.ParseUint(parts[i], 10, 32)
		numbers[i], ok = int(number), err == nil
	}
	if !ok {
		return Version{}, fmt.Errorf("%q is not a version such as v1.33.1", text)
	}
	return Version{numbers[0], numbers[1], numbers[2]}, nil
}

// Compare is negative, zero or positive as v is earlier than, the same as or later than other.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// String gives the form v1.33.1.
func (v Version) String() string {
	return fmt.Sprintf("v%d.%d.%d", v.Major, v.Minor, v.Patch)
}

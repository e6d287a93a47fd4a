package upgrade

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/coredns/corefile-migration/migration"
)

// capiwasm takes a migration to be possible exactly from a listed version to a later listed one.
func TestCoreDNSVersionsAreTheLibrarys(t *testing.T) {
	versions := slices.SortedFunc(maps.Keys(migration.Versions), func(a, b string) int {
		return semver.MustParse(a).Compare(semver.MustParse(b))
	})
	for i, from := range versions {
		for j, to := range versions {
			if err := migration.ValidUpMigration(from, to); (err == nil) != (i <= j) {
				t.Errorf("from %s to %s the library says: %v", from, to, err)
			}
		}
	}
	expectTable(t, "host/review/src/diff/kubeadm/coredns.txt", strings.Join(versions, "\n")+"\n")
}

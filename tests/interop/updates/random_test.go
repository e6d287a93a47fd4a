package updates

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
)

const randomTable = rollouts + "random/outcomes.jsonl"

var (
	seeds  = flag.Int("seeds", 0, "try every seed below this number, instead of a short slice of the table")
	resume = flag.Bool("resume", false, "with -seeds, try only those that the table lacks")
)

func TestRandomEditsHaveTheRecordedOutcomes(t *testing.T) {
	drawer, recorded := newDrawer(t), readTable(t, randomTable)
	for _, seed := range chosenSeeds(recorded) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			recorded.check(t, observe(t, drawer, seed, drawer.draw(seed)))
		})
	}
}

func chosenSeeds(recorded *table) []int {
	const slice = 24
	if *seeds == 0 {
		return rand.New(rand.NewPCG(0, 2)).Perm(len(recorded.rows))[:slice]
	}
	var chosen []int
	for seed := range *seeds {
		if !*resume || recorded.rows[seed] == nil {
			chosen = append(chosen, seed)
		}
	}
	return chosen
}

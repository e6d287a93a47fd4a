package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
)

type plan struct {
	ControlPlane []string `json:"controlPlane"`
	Workers      []string `json:"workers"`
}

// A planCase is one upgrade. Its plan comes from Extension, else from Listed, else it may take one minor.
type planCase struct {
	From   string   `json:"from"`
	To     string   `json:"to"`
	Pools  bool     `json:"pools"`
	Listed []string `json:"listed,omitempty"`
	// Extension answers with what comes after the present version in each of these lists.
	Extension *plan `json:"extension,omitempty"`
	// Steps is null if the controller fails on the way.
	Steps *plan `json:"steps"`
}

func after(versions []string, present string) []string {
	return versions[slices.Index(versions, present)+1:]
}

func (c planCase) source() desiredstate.GetUpgradePlanFunc {
	switch {
	case c.Extension != nil:
		return func(_ context.Context, _, controlPlane, workers string) ([]string, []string, error) {
			return after(c.Extension.ControlPlane, controlPlane), after(c.Extension.Workers, workers), nil
		}
	case len(c.Listed) > 0:
		return desiredstate.GetUpgradePlanFromClusterClassVersions(c.Listed)
	default:
		return desiredstate.GetUpgradePlanOneMinor
	}
}

// walk asks Cluster API's functions before each step. The controller suite shows that the controller takes the same steps.
func (c planCase) walk(ctx context.Context) *plan {
	steps := &plan{ControlPlane: []string{}, Workers: []string{}}
	controlPlane, workers := c.From, ""
	if c.Pools {
		workers = c.From
	}
	for controlPlane != c.To || c.Pools && workers != c.To {
		controlPlanePlan, workersPlan, err := c.source()(ctx, c.To, controlPlane, workers)
		if err == nil {
			workersPlan, err = desiredstate.DefaultAndValidateUpgradePlans(c.To, controlPlane, workers, controlPlanePlan, workersPlan)
		}
		if err != nil {
			return nil
		}
		if len(controlPlanePlan) == 0 || len(workersPlan) > 0 && workersPlan[0] == controlPlane {
			workers = workersPlan[0]
			steps.Workers = append(steps.Workers, workers)
		} else {
			controlPlane = controlPlanePlan[0]
			steps.ControlPlane = append(steps.ControlPlane, controlPlane)
		}
	}
	return steps
}

// releases returns versions as a class may list them: rising, with no minor left out.
func releases(random *rand.Rand) []string {
	var versions []string
	for minor := range 1 + random.IntN(8) {
		suffixes := [][]string{{".0"}, {".2"}, {".0", ".3"}, {".0-rc.1", ".0"}, {".1+b", ".1+a"}, {".1+1", ".1+2", ".4"}}
		for _, suffix := range suffixes[random.IntN(len(suffixes))] {
			versions = append(versions, fmt.Sprintf("v1.%d%s", 30+minor, suffix))
		}
	}
	return versions
}

// some keeps each version with a chance of `in` ten, and the last nearly always.
func some(random *rand.Rand, versions []string, in int) []string {
	kept := []string{}
	for i, version := range versions {
		if random.IntN(10) < in || i == len(versions)-1 && random.IntN(10) > 0 {
			kept = append(kept, version)
		}
	}
	return kept
}

func randomCase(random *rand.Rand) planCase {
	versions := releases(random)
	from, to := random.IntN(len(versions)), random.IntN(len(versions))
	if from > to && random.IntN(5) > 0 {
		from, to = to, from
	}
	c := planCase{From: versions[from], To: versions[to], Pools: random.IntN(5) > 0}
	switch random.IntN(5) {
	case 0:
	case 1, 2:
		c.Listed = versions[random.IntN(to+1)*random.IntN(2):]
	default:
		between := versions[min(from+1, to) : to+1]
		c.Extension = &plan{ControlPlane: some(random, between, 9), Workers: []string{}}
		if random.IntN(2) == 0 {
			c.Extension.Workers = some(random, between, 3)
		}
	}
	return c
}

func TestPlansAreClusterAPIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var table strings.Builder
	for rows := 0; rows < 400; {
		c := randomCase(random)
		if c.From == c.To {
			continue
		}
		c.Steps = c.walk(t.Context())
		must(t, json.NewEncoder(&table).Encode(c))
		rows++
	}
	expectTable(t, "host/topology/tests/cases/plans.jsonl", table.String())
}

package capiwasm_test

import (
	"strings"
	"testing"

	"capiwasm"
	"capiwasm/internal/contract"
)

func TestAPolicySeesTheCost(t *testing.T) {
	budget := capiwasm.ErrorRule("budget", "At most 50 machines are at risk.")
	policy := &capiwasm.Plugin{Rules: []capiwasm.Rule{budget}, Compare: func(before, _ *capiwasm.Topology) error {
		cost, err := before.Cost()
		if cost != nil && cost.AtRisk.MayExceed(50) {
			before.Reportf(budget, "", "%s %s: %s", cost.Metadata.Name, cost.Verdict, cost.AtRisk)
		}
		return err
	}}
	cluster := fixture(t, policy)
	for cost, want := range map[string]string{
		`null`:                                       "",
		`{"atRisk": {"min": 3, "max": 50}}`:          "",
		`{"atRisk": {"min": 51, "max": 51}}`:         " unknown: 51",
		`{"verdict": "novel", "atRisk": {"min": 3}}`: " unknown: 3 or more",
		`{"metadata": {"name": "eu"}, "verdict": "replaced", "atRisk": {"min": 3, "max": 51}}`: "eu replaced: 3 to 51",
	} {
		outcome, err := cluster.Compare(cluster.Cost(JSON(cost)))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, finding := range outcome.Findings {
			got += finding.Message
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", cost, got, want)
		}
	}
}

func TestOnlyRulesWithAnEffectDescribeOne(t *testing.T) {
	rules := []capiwasm.Rule{capiwasm.ReplacesRule("A", "a"), capiwasm.UnknownRule("B", "b"), capiwasm.WarningRule("C", "c")}
	const want = `[{"effect":"replaced","id":"A","level":"warning","summary":"a"},` +
		`{"effect":"unknown","id":"B","level":"warning","summary":"b"},{"id":"C","level":"warning","summary":"c"}]`
	if got := contract.GuestOf(&capiwasm.Plugin{Rules: rules}).Describe(); !strings.Contains(got, want) {
		t.Errorf("the description is %s", got)
	}
}

package capiwasm

// How one pool's result serves an equal pool, within one call.

import "capiwasm/internal/jsontext"

// revision is the text of a spec, which templates share. It is "" for a template that has no spec.
type revision struct {
	// sent is the spec as the host has it.
	sent, text string
	// patch leads from the one to the other, once it is derived.
	patch string
}

func (r *revision) next(text string) *revision {
	if text == r.text {
		return r
	}
	return &revision{sent: r.sent, text: text}
}

func (r *revision) jsonPatch() string {
	if r.patch == "" {
		r.patch = jsontext.Patch("/spec", r.sent, r.text)
	}
	return r.patch
}

// findAlike lets templates with the same kind and spec fetch those once between them.
func (t *Topology) findAlike() {
	if len(t.templates) > 0 && t.templates[0].alike == nil {
		for index, first := range t.host.FirstAlike() {
			t.templates[index].alike = t.templates[first]
		}
	}
}

// currentRevision is the template's spec after the typed edits so far.
func (t *Template) currentRevision() *revision {
	if t.revised != nil {
		return t.revised
	}
	if t.alike.sent == nil {
		text := t.topology.host.Spec(t.index)
		t.alike.sent = &revision{sent: text, text: text}
	}
	return t.alike.sent
}

// result is what one run of an edit did.
type result struct {
	spec     *revision
	findings []finding
}

type finding struct {
	rule          Rule
	path, message string
}

func (r *result) applyTo(template *Template) {
	template.revised = r.spec
	for _, finding := range r.findings {
		template.Reportf(finding.rule, finding.path, "%s", finding.message)
	}
}

// question is something that an edit may ask, and that differs between templates.
type question struct {
	ask   func(template *Template, about string) string
	about string
}

type read struct {
	question
	answer string
}

// results holds the runs of one edit on one spec, as a tree. Each run asks the same first question, and after the same
// answers the same next one, until it ends in a result.
type results struct {
	root     fork
	branches map[branch]*fork
}

// fork has a question, or a result, or nothing yet.
type fork struct {
	question
	result *result
}

type branch struct {
	from   *fork
	answer string
}

// find returns the result of a run that got the answers which this template would give, or nil.
func (r *results) find(template *Template) *result {
	at := &r.root
	for at.ask != nil {
		if at = r.branches[branch{at, at.ask(template, at.about)}]; at == nil {
			return nil
		}
	}
	return at.result
}

func (r *results) add(reads []read, result *result) {
	if r.branches == nil {
		r.branches = map[branch]*fork{}
	}
	at := &r.root
	for _, read := range reads {
		at.question = read.question
		next := r.branches[branch{at, read.answer}]
		if next == nil {
			next = &fork{}
			r.branches[branch{at, read.answer}] = next
		}
		at = next
	}
	at.result = result
}

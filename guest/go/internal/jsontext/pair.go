package jsontext

// Which entry of a list became which, so that each keeps the fields that its type lacks.

import "slices"

const unpaired = -1

type pairs struct {
	before, after []string
	// sources has, for each entry of after, its index in before.
	sources []int
	taken   []bool
	// anonymous are the changed objects that have no name or path, by index.
	anonymousBefore, anonymousAfter []int
}

// pair matches entries that are unchanged, then those with the same name or path, and then, of those that have
// neither, the ones that are most alike.
func pair(before, after []string) *pairs {
	p := &pairs{before: before, after: after, sources: make([]int, len(after)), taken: make([]bool, len(before))}
	for i, entry := range after {
		p.sources[i] = unpaired
		if i < len(before) && before[i] == entry {
			p.join(i, i)
		}
	}
	// That is all for the usual edit, which appends.
	if slices.Contains(p.taken, false) {
		p.byKey(func(entry string) string { return entry })
		p.byKey(identity)
		p.byLikeness()
	}
	return p
}

func (p *pairs) join(old, now int) {
	p.sources[now], p.taken[old] = old, true
}

// byKey pairs entries that have the same key, in order. The key "" pairs none.
func (p *pairs) byKey(key func(entry string) string) {
	waiting := map[string][]int{}
	for old, entry := range p.before {
		if !p.taken[old] {
			name := key(entry)
			waiting[name] = append(waiting[name], old)
		}
	}
	delete(waiting, "")
	for now, entry := range p.after {
		if p.sources[now] != unpaired {
			continue
		}
		if name := key(entry); len(waiting[name]) > 0 {
			p.join(waiting[name][0], now)
			waiting[name] = waiting[name][1:]
		}
	}
}

// identity is what names an entry in Kubernetes' lists, if it has that.
func identity(entry string) string {
	object := ParseObject(entry)
	for _, key := range []string{"name", "path"} {
		if value := object.Get(key); String(value) != "" {
			return key + value
		}
	}
	return ""
}

func (p *pairs) byLikeness() {
	var olds, nows []Object
	for old, entry := range p.before {
		if !p.taken[old] && isAnonymous(entry) {
			p.anonymousBefore, olds = append(p.anonymousBefore, old), append(olds, ParseObject(entry))
		}
	}
	for now, entry := range p.after {
		if p.sources[now] == unpaired && isAnonymous(entry) {
			p.anonymousAfter, nows = append(p.anonymousAfter, now), append(nows, ParseObject(entry))
		}
	}
	oldBests, nowBests := make([]best, len(olds)), make([]best, len(nows))
	for i, old := range olds {
		for j, now := range nows {
			shared := sharedMembers(old, now)
			oldBests[i].consider(j, shared)
			nowBests[j].consider(i, shared)
		}
	}
	for i, found := range oldBests {
		switch {
		case found.isClear() && nowBests[found.index].isClear() && nowBests[found.index].index == i:
			p.join(p.anonymousBefore[i], p.anonymousAfter[found.index])
		// Where several are as good, entries that were edited in place keep their order.
		case len(olds) == len(nows) && found.shared == nowBests[i].shared && found.shared == sharedMembers(olds[i], nows[i]):
			p.join(p.anonymousBefore[i], p.anonymousAfter[i])
		}
	}
}

func isAnonymous(entry string) bool {
	return IsObject(entry) && identity(entry) == ""
}

// best is the entry on the other side that shares most members with one.
type best struct {
	index, shared int
	tied          bool
}

func (b *best) consider(index, shared int) {
	if shared > b.shared {
		*b = best{index: index, shared: shared}
	} else if shared == b.shared {
		b.tied = true
	}
}

func (b best) isClear() bool {
	return b.shared > 0 && !b.tied
}

func sharedMembers(a, b Object) (count int) {
	for _, member := range a.Members {
		if b.Get(member.Name) == member.Value {
			count++
		}
	}
	return count
}

// losesFields says whether an entry with unknown fields is left over, beside a new one that it may have become.
func (p *pairs) losesFields(original []string) bool {
	isNew := func(now int) bool { return p.sources[now] == unpaired }
	isLost := func(old int) bool { return !p.taken[old] && hasMore(original[old], p.before[old]) }
	return slices.ContainsFunc(p.anonymousAfter, isNew) && slices.ContainsFunc(p.anonymousBefore, isLost)
}

// hasMore says whether original has a field, at any depth, that known lacks. Zeros do not count, since omitempty drops
// those of known fields too.
func hasMore(original, known string) bool {
	if known == "" {
		return !slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, original)
	}
	fields := ParseObject(known)
	if slices.ContainsFunc(ParseObject(original).Members, func(member Member) bool { return hasMore(member.Value, fields.Get(member.Name)) }) {
		return true
	}
	entries := Entries(known)
	for i, entry := range Entries(original) {
		if i < len(entries) && hasMore(entry, entries[i]) {
			return true
		}
	}
	return false
}

package jsontext

// MergePatch derives the RFC 7386 patch that turns one value into another.
func MergePatch(before, after string) string {
	if !IsObject(before) || !IsObject(after) {
		return after
	}
	old, now := ParseObject(before), ParseObject(after)
	var patch Builder
	for _, member := range old.Members {
		if now.Get(member.Name) == "" {
			patch.Add(member.Quoted, "null")
		}
	}
	for _, member := range now.Members {
		if value := old.Get(member.Name); !Equal(value, member.Value) {
			patch.Add(member.Quoted, MergePatch(value, member.Value))
		}
	}
	return patch.Finish()
}

// Overlay merges objects at every depth. Of other values the second wins.
func Overlay(first, second string) string {
	if second == "" {
		return first
	}
	if !IsObject(first) || !IsObject(second) {
		return second
	}
	lower, upper := ParseObject(first), ParseObject(second)
	var merged Builder
	merged.Grow(len(first) + len(second))
	for _, member := range lower.Members {
		merged.Add(member.Quoted, Overlay(member.Value, upper.Get(member.Name)))
	}
	for _, member := range upper.Members {
		if lower.Get(member.Name) == "" {
			merged.Add(member.Quoted, member.Value)
		}
	}
	return merged.Finish()
}

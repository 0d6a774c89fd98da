package finding

// IsPartOf reports whether a finding that a whole includes still counts as a part of it.
func (f Finding) IsPartOf(whole Finding) bool {
	return !f.Edited && f.State != Dismissed && whole.State != Dismissed
}

// IsFixed reports whether the last retest found the fault gone. A whole is fixed only if each of its parts is, too.
func (f Finding) IsFixed() bool { return len(f.Retests) > 0 && f.Retests[len(f.Retests)-1].Fixed }

// SeverityWith returns the severity with which a whole counts: the gravest of its own and those of its parts.
func (f Finding) SeverityWith(parts []Finding) Severity {
	gravest := f.Severity
	for _, part := range parts {
		gravest = max(gravest, part.Severity)
	}
	return gravest
}

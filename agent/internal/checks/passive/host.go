package passive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// mostFacts bounds each line of a summary.
const mostFacts = 5

// product is all that a summary takes of a header: too little to carry an instruction into other batches.
var product = regexp.MustCompile(`^[\w./-]{1,24}`)

// A host is what belay has seen of one, unredacted.
type host struct{ technology, authentication, findings []string }

type hosts map[httpmsg.Target]*host

func (all hosts) of(target httpmsg.Target) *host {
	if all[target] == nil {
		all[target] = &host{}
	}
	return all[target]
}

func note(facts *[]string, fact string) {
	if fact != "" && len(*facts) < mostFacts && !slices.Contains(*facts, fact) {
		*facts = append(*facts, strings.Clone(fact))
	}
}

func (h *host) learn(x httpmsg.Exchange) {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	for _, name := range []string{"Server", "X-Powered-By", "X-Generator"} {
		note(&h.technology, response.Get(name))
	}
	scheme, _, _ := strings.Cut(strings.ToLower(request.Get("Authorization")), " ")
	if slices.Contains([]string{"basic", "bearer", "digest", "negotiate", "ntlm"}, scheme) {
		note(&h.authentication, scheme+" scheme")
	}
	if request.Get("Cookie") != "" || response.Get("Set-Cookie") != "" {
		note(&h.authentication, "cookies")
	}
	if request.Get("X-API-Key") != "" || request.Get("API-Key") != "" {
		note(&h.authentication, "key header")
	}
}

// with names findings by their CWE alone, since a page may have dictated a title.
func (h host) with(all []finding.Finding, target httpmsg.Target) host {
	for _, f := range all {
		if f.Target == target && f.CWE > 0 && f.State != finding.Dismissed {
			note(&h.findings, fmt.Sprintf("CWE-%d (%s)", f.CWE, f.Severity))
		}
	}
	return h
}

func (h host) summary(r *privacy.Redactor) privacy.Clean {
	whole := func(text privacy.Clean) privacy.Clean { return text }
	start := func(text privacy.Clean) privacy.Clean { return text.Slice(0, len(product.FindString(text.String()))) }
	line := func(label privacy.Clean, facts []string, take func(privacy.Clean) privacy.Clean) privacy.Clean {
		var parts []privacy.Clean
		for _, fact := range facts {
			if text := take(r.Text(fact)); text.String() != "" {
				parts, label = append(parts, label, text), privacy.Fixed(", ")
			}
		}
		if parts == nil {
			return privacy.Clean{}
		}
		return privacy.Join(append(parts, privacy.Fixed("\n"))...)
	}
	return privacy.Join(
		line(privacy.Fixed("It runs "), h.technology, start),
		line(privacy.Fixed("It authenticates by "), h.authentication, whole),
		line(privacy.Fixed("Found on it so far: "), h.findings, whole),
	)
}

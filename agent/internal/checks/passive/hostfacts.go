package passive

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// maxFacts bounds each line of a summary.
const maxFacts = 5

// productName is all that a summary takes from a header. It is too little to carry an instruction into other batches.
var productName = lazyregexp.New(`^[\w./-]{1,24}`)

// hostFacts is what the scan has seen of one host, unredacted. Each prompt starts with a summary of it.
type hostFacts struct {
	technology, authentication, findings []string
	pages                                []int64 // the last that the model has read
}

type factsByHost map[httpmsg.Target]*hostFacts

func (all factsByHost) of(target httpmsg.Target) *hostFacts {
	if all[target] == nil {
		all[target] = &hostFacts{}
	}
	return all[target]
}

func addFact(facts *[]string, fact string) {
	if fact != "" && len(*facts) < maxFacts && !slices.Contains(*facts, fact) {
		*facts = append(*facts, strings.Clone(fact))
	}
}

func (h *hostFacts) learn(x httpmsg.Exchange) {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	for _, name := range []string{"Server", "X-Powered-By", "X-Generator"} {
		addFact(&h.technology, response.Get(name))
	}
	scheme, _, _ := strings.Cut(strings.ToLower(request.Get("Authorization")), " ")
	if slices.Contains([]string{"basic", "bearer", "digest", "negotiate", "ntlm"}, scheme) {
		addFact(&h.authentication, scheme+" scheme")
	}
	if request.Get("Cookie") != "" || response.Get("Set-Cookie") != "" {
		addFact(&h.authentication, "cookies")
	}
	if request.Get("X-API-Key") != "" || request.Get("API-Key") != "" {
		addFact(&h.authentication, "key header")
	}
}

// withFindings adds the host's findings. It names them by their CWE alone, since a page may have dictated a title.
func (h hostFacts) withFindings(all []finding.Finding, target httpmsg.Target) hostFacts {
	for _, f := range all {
		if f.Target == target && f.CWE > 0 && f.State != finding.Dismissed {
			addFact(&h.findings, fmt.Sprintf("CWE-%d (%s)", f.CWE, f.Severity))
		}
	}
	return h
}

func (h hostFacts) summary(r *privacy.Redactor) privacy.Clean {
	whole := func(text privacy.Clean) privacy.Clean { return text }
	start := func(text privacy.Clean) privacy.Clean {
		return text.Slice(0, len(productName().FindString(text.String())))
	}
	line := func(label privacy.Clean, facts []string, take func(privacy.Clean) privacy.Clean) privacy.Clean {
		var parts []privacy.Clean
		for _, fact := range facts {
			if text := take(r.Text(fact)); text.String() != "" {
				parts = append(parts, label, text)
				label = privacy.Fixed(", ")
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

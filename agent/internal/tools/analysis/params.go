package analysis

import (
	"slices"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	maxParamNames = 40
	longestName   = 60
	maxSampled    = 50 // requests of one endpoint that are read for their parameters
)

// withNewParams returns those of an endpoint's first requests that have a parameter which none before them has.
func withNewParams(ids []int64, view *visible.View) (found []int64, err error) {
	var names paramNames
	for _, id := range ids[:min(len(ids), maxSampled)] {
		x, err := view.Request(id)
		if err != nil {
			return nil, err
		}
		if names.add(x.Request) {
			found = append(found, id)
		}
	}
	return found, nil
}

// paramNames collects the names of an endpoint's parameters from its redacted requests.
type paramNames struct {
	seen   []endpoint.Param
	listed map[httpmsg.ParamType][]privacy.Clean
}

// add reports whether a request has a new name. It keeps one name over the limit, which shows that there are more.
func (n *paramNames) add(request privacy.Clean) (fresh bool) {
	if n.listed == nil {
		n.listed = map[httpmsg.ParamType][]privacy.Clean{}
	}
	m := httpmsg.Parse(request.Searchable())
	m.Headers = []httpmsg.Header{{Name: "Content-Type", Value: m.Get("Content-Type")}} // the body is unpacked already
	for p := range endpoint.Params(m) {
		key := endpoint.Param{Type: p.Type, Name: p.Name}
		if len(n.seen) <= maxParamNames && !slices.Contains(n.seen, key) {
			n.seen = append(n.seen, key)
			fresh = true
			n.listed[p.Type] = append(n.listed[p.Type], privacy.Fixed(" "), tools.Clip(request.Slice(p.Start, len(p.Name)), longestName))
		}
	}
	return fresh
}

func (n *paramNames) text() (text privacy.Clean) {
	labels := []privacy.Clean{privacy.Fixed("; query:"), privacy.Fixed("; form:"), privacy.Fixed("; json:")}
	for i, kind := range []httpmsg.ParamType{httpmsg.InURL, httpmsg.InBody, httpmsg.InJSON} {
		if n.listed[kind] != nil {
			text = privacy.Join(text, labels[i], privacy.Join(n.listed[kind]...))
		}
	}
	if len(n.seen) > maxParamNames {
		return privacy.Join(text, privacy.Fixed(" and more"))
	}
	return text
}

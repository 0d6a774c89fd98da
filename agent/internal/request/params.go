package request

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Params returns the parameters of the URL and the body. Their offsets are those in String.
func (r Request) Params() []httpmsg.Param {
	all := slices.Collect(httpmsg.Parse([]byte(r.String())).Params())
	return slices.DeleteFunc(all, func(p httpmsg.Param) bool { return p.Type == httpmsg.InCookie })
}

// SetParam gives a value to each parameter of a type and a name, however deep it stands. The value must be escaped for that
// place already. It adds no parameter.
func (r *Request) SetParam(kind httpmsg.ParamType, name, written string) {
	r.splice(kind, name, func(text string, start, end int) string {
		if kind == httpmsg.InJSON && text[start-1] != '"' { // it was a number, or null
			return text[:start] + `"` + written + `"` + text[end:]
		}
		return text[:start] + written + text[end:]
	})
}

// RemoveParam takes out each parameter of a type and a name, however deep it stands. In XML, it leaves the name.
func (r *Request) RemoveParam(kind httpmsg.ParamType, name string) {
	gone := Fields{name: null}
	switch {
	case kind == httpmsg.InURL:
		_ = Edits{Query: gone}.editTarget(r) // only a new path can be wrong
	case kind == httpmsg.InJSON:
		r.splice(kind, name, withoutMember)
	case kind == httpmsg.InBody && r.Body != "" && (Edits{Form: gone}).editBody(r) == nil:
	default:
		r.SetParam(kind, name, "")
	}
}

// splice calls change for each parameter of a type and a name, last first, with the target or the body that holds it.
func (r *Request) splice(kind httpmsg.ParamType, name string, change func(text string, start, end int) string) {
	text, offset := &r.Body, len(r.String())-len(r.Body)
	if kind == httpmsg.InURL {
		text, offset = &r.Target, len(r.Method)+len(" ")
	}
	for _, p := range slices.Backward(r.Params()) {
		if p.Type == kind && p.Name == name && p.Start > offset && p.End-offset <= len(*text) {
			*text = change(*text, p.Start-offset, p.End-offset)
		}
	}
}

// withoutMember removes the member of a JSON object whose value has these offsets. An array's element is only emptied.
func withoutMember(document string, start, end int) string {
	const space = " \t\r\n"
	before, after := document[:start], document[end:]
	if strings.HasSuffix(before, `"`) {
		before, after = before[:start-1], strings.TrimPrefix(after, `"`)
	}
	key, isMember := strings.CutSuffix(strings.TrimRight(before, space), ":")
	opening := strings.LastIndexByte(strings.TrimSuffix(strings.TrimRight(key, space), `"`), '"')
	if !isMember || opening < 0 {
		return before + `""` + after
	}
	before = before[:opening]
	if rest, more := strings.CutPrefix(strings.TrimLeft(after, space), ","); more {
		return before + strings.TrimLeft(rest, space)
	}
	return strings.TrimSuffix(strings.TrimRight(before, space), ",") + after
}

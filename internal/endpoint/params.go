package endpoint

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

// A Param is the name of a parameter, as it is written.
type Param struct {
	Type  httpmsg.ParamType // InURL, InBody or InJSON
	Name  string
	Start int // in the message
}

// Params returns the names in a request's query, its form and the top level of its JSON. The body must be unpacked.
func Params(request httpmsg.Message) iter.Seq[Param] {
	return func(yield func(Param) bool) {
		text := string(request.Head) + string(request.Body)
		for p := range request.Params() {
			if p.Type == httpmsg.InJSON {
				break
			}
			if name, found := nameOf(p, text); found && !yield(name) {
				return
			}
		}
		topLevel(text, len(request.Head), yield)
	}
}

// nameOf looks back from a value for its name.
func nameOf(p httpmsg.Param, text string) (Param, bool) {
	const reach = 300
	from := max(0, p.Start-reach)
	before := text[from:p.Start]
	switch {
	case p.Type != httpmsg.InURL && p.Type != httpmsg.InBody || p.Name == "":
		return Param{}, false
	case strings.HasSuffix(before, "\n"): // a part of a multipart form
		i := strings.LastIndex(before, ` name="`+p.Name+`"`)
		return Param{p.Type, p.Name, from + i + len(` name="`)}, i >= 0
	}
	start := strings.LastIndexAny(before, "?&\n") + 1
	return Param{p.Type, strings.TrimSuffix(before[start:], "="), from + start}, start > 0
}

// topLevel takes a list, as in a batch, by its first element.
func topLevel(text string, bodyStart int, yield func(Param) bool) {
	body := strings.TrimLeft(text[bodyStart:], "\ufeff[ \t\r\n")
	if !strings.HasPrefix(body, "{") {
		return
	}
	start := len(text) - len(body)
	gjson.Parse(body).ForEach(func(key, _ gjson.Result) bool {
		return len(key.Raw) <= 2 || yield(Param{httpmsg.InJSON, key.Raw[1 : len(key.Raw)-1], start + key.Index + 1})
	})
}

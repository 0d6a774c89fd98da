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
	Start int // the name's offset in the message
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
		yieldTopLevelKeys(text, len(request.Head), yield)
	}
}

// nameOf looks back from a value for its name.
func nameOf(p httpmsg.Param, text string) (Param, bool) {
	const lookBack = 300
	from := max(0, p.Start-lookBack)
	before := text[from:p.Start]
	switch {
	case p.Type != httpmsg.InURL && p.Type != httpmsg.InBody || p.Name == "":
		return Param{}, false
	case strings.HasSuffix(before, "\n"): // a part of a multipart form
		i := strings.LastIndex(before, ` name="`+p.Name+`"`)
		return Param{Type: p.Type, Name: p.Name, Start: from + i + len(` name="`)}, i >= 0
	}
	start := strings.LastIndexAny(before, "?&\n") + 1
	return Param{Type: p.Type, Name: strings.TrimSuffix(before[start:], "="), Start: from + start}, start > 0
}

// yieldTopLevelKeys yields the keys of a JSON body. For a list, such as a batch of calls, it yields those of the first
// element.
func yieldTopLevelKeys(text string, bodyStart int, yield func(Param) bool) {
	body := strings.TrimLeft(text[bodyStart:], "\ufeff[ \t\r\n")
	if !strings.HasPrefix(body, "{") {
		return
	}
	start := len(text) - len(body)
	gjson.Parse(body).ForEach(func(key, _ gjson.Result) bool {
		if len(key.Raw) <= len(`""`) {
			return true
		}
		return yield(Param{Type: httpmsg.InJSON, Name: key.Raw[1 : len(key.Raw)-1], Start: start + key.Index + 1})
	})
}

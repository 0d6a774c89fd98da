package sitemap

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
)

// valuesIn returns the words by which a JSON answer names its records, as {"slug": "apollo"} does.
func valuesIn(x httpmsg.Exchange) []endpoint.Value {
	const longest = 1 << 20
	body, _ := httpmsg.Parse(x.Response).Text()
	path, _ := endpoint.Split(strings.Replace(httpmsg.Parse(x.Request).Path(), "/?", "?", 1))
	r := valueReader{path: slices.DeleteFunc(path, func(text string) bool { return text == "" })}
	r.read(gjson.ParseBytes(body[:min(len(body), longest)]), "", 0)
	return r.found
}

type valueReader struct {
	path  []string // of the request
	found []endpoint.Value
}

// read goes through a list or an object. under is the name of the member that holds it, if that tells what it is.
func (r *valueReader) read(v gjson.Result, under string, depth int) {
	const deepest, most = 4, 500
	v.ForEach(func(key, member gjson.Result) bool {
		switch {
		case member.Type == gjson.String && key.Type == gjson.String:
			r.add(strings.ToLower(key.Str), member.Str, under)
		case member.Type != gjson.JSON || depth == deepest:
		case key.Type != gjson.String || slices.Contains([]string{"data", "items", "results", "content", "records"}, key.Str):
			r.read(member, under, depth+1)
		default:
			r.read(member, key.Str, depth+1)
		}
		return len(r.found) < most
	})
}

// add keeps a member that can name a record in a path. A key such as name counts only after the name of its collection.
func (r *valueReader) add(key, text, under string) {
	const longest = 100
	found := endpoint.Value{Name: key}
	switch key {
	case "username", "login", "handle":
		found.Name = "user"
	case "slug", "sku":
	case "name", "id", "key", "code":
		found.After = under
		if last := len(r.path) - 1; under == "" && last >= 0 {
			if last > 0 && strings.EqualFold(r.path[last], text) { // the answer is that record
				last--
			}
			found.After = r.path[last]
		}
		if found.After == "" {
			return
		}
	default:
		return
	}
	if text != "" && len(text) <= longest && !strings.ContainsAny(text, " /") && endpoint.Template("/"+text) == "/"+text {
		found.Text, found.Name, found.After = strings.Clone(text), strings.Clone(found.Name), strings.Clone(found.After)
		r.found = append(r.found, found)
	}
}

// Package postman reads a Postman collection of version 2.0 or 2.1 as the requests that Postman would send, without the
// headers that it adds about itself. It runs no script and reads no file.
//
// Start with Parse.
package postman

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

// maxDepth is how deep folders may be nested. Each level reads all that is below it once more.
const maxDepth = 32

// Reads reports whether a member of a file's outermost object is one that Parse needs.
// Postman's API wraps the others in "collection".
func Reads(member string) bool {
	return slices.Contains([]string{"item", "variable", "auth", "event", "protocolProfileBehavior", "collection"}, member)
}

// IsCollection reports whether the members of a file's outermost object are those of a collection.
func IsCollection(members map[string][]byte) bool {
	_, hasInfo := members["info"]
	return hasInfo && members["item"] != nil || gjson.GetBytes(members["collection"], "item").IsArray()
}

// A Collection is a file's requests, in their folders.
type Collection struct {
	root       gjson.Result
	variables  variables
	hasScripts bool
}

// Parse takes the members of a file's outermost object.
func Parse(members map[string][]byte) (*Collection, error) {
	whole := members["collection"]
	if members["item"] != nil {
		whole = []byte(`{"name":""`)
		for name, value := range members {
			if Reads(name) {
				whole = fmt.Appendf(whole, `,%q:%s`, name, value)
			}
		}
		whole = append(whole, '}')
	}
	if !jsontext.Value(whole).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the Postman collection is not valid JSON; export it again")
	}
	return &Collection{root: gjson.ParseBytes(whole), variables: newVariables()}, nil
}

// A Request is an item of the collection. The note of its exchange says what was left out.
type Request struct {
	httpmsg.Exchange
	Name string // with those of its folders
}

// inherited is what an item takes from the folders around it.
type inherited struct {
	names     []string
	auth      gjson.Result
	keepsBody bool // even with a method such as GET
}

// Requests yields each request in order, or the reason why an item gives none.
func (c *Collection) Requests() iter.Seq2[Request, error] {
	return func(yield func(Request, error) bool) { c.walk(c.root, inherited{}, 0, yield) }
}

func (c *Collection) walk(item gjson.Result, from inherited, depth int, yield func(Request, error) bool) (more bool) {
	const longestName = 200
	members := item.Map()
	if name := members["name"].String(); name != "" {
		from.names = append(slices.Clip(from.names), name[:min(len(name), longestName)])
	}
	for _, auth := range []gjson.Result{members["auth"], members["request"].Get("auth")} {
		if kind := auth.Get("type").String(); kind != "" && kind != "inherit" {
			from.auth = auth
		}
	}
	if keeps := members["protocolProfileBehavior"].Get("disableBodyPruning"); keeps.Exists() {
		from.keepsBody = keeps.Bool()
	}
	c.hasScripts = c.hasScripts || slices.ContainsFunc(members["event"].Array(), isScriptBeforeRequest)
	defer c.variables.enter(members["variable"])()
	switch {
	case members["request"].Exists():
		x, err := newBuilder(&c.variables).build(members["request"], from)
		return yield(Request{Exchange: x, Name: strings.Join(from.names, " / ")}, err)
	case !members["item"].IsArray():
		return yield(Request{}, errors.New("it is neither a request nor a folder"))
	case depth > maxDepth:
		return yield(Request{}, errors.New("its folders are nested over 32 deep"))
	}
	for _, inner := range members["item"].Array() {
		if !c.walk(inner, from, depth+1, yield) {
			return false
		}
	}
	return true
}

func isScriptBeforeRequest(event gjson.Result) bool {
	isCode := func(line gjson.Result) bool { return strings.TrimSpace(line.String()) != "" }
	return event.Get("listen").Str == "prerequest" && slices.ContainsFunc(event.Get("script.exec").Array(), isCode)
}

// Advice says, once the requests have been read, what the tester can do about those that are not whole.
func (c *Collection) Advice() string {
	var advice []string
	if names := slices.Sorted(maps.Keys(c.variables.missing)); names != nil {
		advice = append(advice, "the collection has no value for "+strings.Join(names, ", ")+
			"; copy the environment's values into its variables in Postman, and export it again")
	}
	if c.hasScripts {
		advice = append(advice, "its pre-request scripts were not run, so what they add is missing")
	}
	return strings.Join(advice, "; ")
}

package input

import (
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/users"
	"belay/privacy"
)

// Facts are what a redacted request does not show of itself.
type Facts struct {
	Template string // of its path, with the segments that vary in braces
	// PlainCookies has the cookies that are no credentials. Their values only choose among probes, and go into none.
	PlainCookies map[string]string
}

// Find returns the inputs of a redacted request, those that an application is likeliest to read first.
// A name that stands several times in one place, such as a field of each element of a list, is one input: the first.
// Credentials in cookies and headers are no inputs.
func Find(r request.Request, facts Facts) []Input {
	r = r.Clone()
	r.Unpack()
	f := finder{seen: map[string]bool{}}
	m := httpmsg.Parse([]byte(r.String()))
	names := f.addParameters(m)
	f.addJSONBody(m)
	f.addSegments(m.Path(), facts.Template)
	f.addCookies(m, facts.PlainCookies)
	f.addHeaders(m)
	for _, name := range names {
		f.add("name", name)
	}
	return f.inputs
}

type finder struct {
	inputs []Input
	seen   map[string]bool
}

// add keeps an input, unless the place has one of its name already.
func (f *finder) add(place string, in Input) {
	key := place + " " + in.Name
	if f.seen[key] || in.Name == "" {
		return
	}
	f.seen[key] = true
	in.Secret = isSecret(in)
	f.inputs = append(f.inputs, in)
}

// hiddenSecret matches a secret's marker, or what the tripwire leaves of a likely one. Personal data can be added to.
var hiddenSecret = lazyregexp.New(`\[(STRIPPED|(JWT_)?REDACTED)[:\]]|\*{4}`)

// isSecret goes by the name too, since nothing is hidden in OFF.
func isSecret(in Input) bool {
	if in.Kind == Cookie { // each has a marker, and Facts says which are plain
		return false
	}
	named := in.Kind == Parameter && (users.IsCSRF(in.Word()) || privacy.IsCredential(httpmsg.Header{Name: in.Word(), Value: "x"}))
	return named || hiddenSecret().MatchString(in.Name+" "+in.Value)
}

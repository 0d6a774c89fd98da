package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/curl"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

const (
	// variablePrefix keeps a field that the target has named from sending it a variable that the reader has set already.
	variablePrefix = "POC_"
	longestRequest = 8000 // bytes; nobody copies more than that from a report
)

var (
	standIn = lazyregexp.New(privacy.MarkerPattern + `|host-[0-9a-f]{12}\.local`)
	// fieldBefore finds the name before a value: in a part of a multipart body, a header, a query, JSON or XML.
	fieldBefore = lazyregexp.New(`name="([\w.\[\]-]+)"\s*$|([\w.-]+)(?:["']?\s*[:=]\s*["']?(?:\w+ )?|>)$`)
	notInName   = lazyregexp.New(`[^A-Z0-9]+`)
)

// A Placeholder is a shell variable that a command needs.
type Placeholder struct {
	Name    string
	Meaning string // such as "the Cookie header for bob"
	hidden  string // the stand-ins that it replaces
}

// command returns the curl command of a redacted request, with a variable for each stand-in, or "" if there can be none.
// A variable whose name is in varying is given the exchange's id.
func command(s Subject, varying map[string]bool) (string, []Placeholder) {
	request := httpmsg.Parse([]byte(withSuspectsHidden(s.Request)))
	target, _, err := httpmsg.SplitURL(string(s.URL.Searchable()))
	if err != nil || s.Summary.Partial.Request || s.BinaryRequest || len(request.Head)+len(request.Body) > longestRequest {
		return "", nil
	}
	v := variables{user: s.User, exchange: s.Summary.ID, varying: varying, names: map[string]string{}}
	var head strings.Builder
	head.WriteString(v.fillIn(request.Line) + "\r\n")
	for _, h := range request.Headers {
		switch name := strings.ToLower(h.Name); {
		case name == "content-encoding", name == "transfer-encoding": // a redacted body is unpacked
		case name == "host" && h.Value == target.Authority():
		case name == "accept" && isBoilerplate(request, h.Name, h.Value):
			if strings.HasPrefix(h.Value, "text/html") { // many an API has a page for a browser
				head.WriteString(h.Name + ": text/html,*/*\r\n")
			}
		case isBoilerplate(request, h.Name, h.Value):
		case name == "cookie" && onlyStandIns(h.Value):
			head.WriteString(h.Name + ": " + v.variable(h.Value, "COOKIE", "the Cookie header") + "\r\n")
		default:
			head.WriteString(v.fillIn(h.Name+": "+h.Value) + "\r\n")
		}
	}
	target.Host = v.fillIn(target.Host)
	filled := head.String() + "\r\n" + v.fillIn(string(request.Body))
	var names []string
	for _, p := range v.all {
		names = append(names, p.Name)
	}
	text, err := curl.Template(httpmsg.Exchange{Target: target, Request: []byte(filled)}, names)
	if err != nil {
		return "", nil
	}
	return text, v.all
}

// withSuspectsHidden returns a text with a marker for each stretch that the tripwire would ask about.
func withSuspectsHidden(message privacy.Clean) string {
	text, blanked := message.String(), message.Searchable()
	var out strings.Builder
	for at := 0; at < len(text); {
		end := at + 1
		for blanked[at] == '*' && end < len(text) && blanked[end] == '*' {
			end++
		}
		if text[at:end] == string(blanked[at:end]) {
			out.WriteString(text[at:end])
		} else {
			out.WriteString(privacy.Marker(privacy.Credential, ""))
		}
		at = end
	}
	return out.String()
}

func onlyStandIns(cookies string) bool {
	return !slices.ContainsFunc(httpmsg.CookiePairs(cookies), func(pair string) bool {
		_, value, _ := strings.Cut(pair, "=")
		return value == "" || standIn().FindString(value) != value
	})
}

// variables names the hidden values of one request.
type variables struct {
	user     string
	exchange int64
	varying  map[string]bool
	names    map[string]string // by stand-in
	all      []Placeholder
}

// fillIn returns a text with a variable in the place of each stand-in.
func (v *variables) fillIn(text string) string {
	const longestLead = 80
	var out strings.Builder
	done := 0
	for _, at := range standIn().FindAllStringIndex(text, -1) {
		hidden := text[at[0]:at[1]]
		name, meaning := "VALUE", "a value that is hidden in the request"
		if field := fieldBefore().FindStringSubmatch(text[max(done, at[0]-longestLead):at[0]]); field != nil {
			name = cmp.Or(field[1], field[2])
			meaning = "the value of " + name
		}
		out.WriteString(text[done:at[0]])
		if privacy.IsAlias(hidden) {
			out.WriteString(v.add(hidden, strings.TrimSuffix(hidden, ".local"), "the real name of "+hidden))
		} else {
			out.WriteString(v.variable(hidden, name, meaning))
		}
		done = at[1]
	}
	return out.String() + text[done:]
}

// variable is add for a value that is the user's own.
func (v *variables) variable(hidden, name, meaning string) string {
	if v.user != "" {
		name, meaning = v.user+"_"+name, meaning+" for "+v.user
	}
	return v.add(hidden, name, meaning)
}

// add returns the variable of a hidden value. Equal handles share one, and no other values do.
func (v *variables) add(hidden, name, meaning string) string {
	if known := v.names[hidden]; known != "" && (strings.Contains(hidden, ":") || privacy.IsAlias(hidden)) {
		return curl.Variable(known)
	}
	base := variablePrefix + strings.Trim(notInName().ReplaceAllString(strings.ToUpper(name), "_"), "_")
	if v.varying[base] {
		base, meaning = fmt.Sprint(base, "_IN_", v.exchange), fmt.Sprint(meaning, ", as request #", v.exchange, " has it")
	}
	name = base
	for n := 2; slices.ContainsFunc(v.all, func(p Placeholder) bool { return p.Name == name }); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	v.names[hidden] = name
	v.all = append(v.all, Placeholder{Name: name, Meaning: meaning, hidden: hidden})
	return curl.Variable(name)
}

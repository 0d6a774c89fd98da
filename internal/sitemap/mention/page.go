package mention

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/openapi"
)

// An address is what the references in a response are relative to.
type address struct {
	target httpmsg.Target
	path   string
}

// resolve resolves a reference as a browser does. It reports false for one that leads to no web address, or that a
// script has yet to fill in.
func (a address) resolve(reference string) (target httpmsg.Target, pathAndQuery string, ok bool) {
	const longest = 2000
	reference, _, _ = strings.Cut(strings.TrimSpace(reference), "#")
	if len(reference) > longest || strings.ContainsAny(reference, "{}<>\"`\\") {
		return target, "", false
	}
	to, err := url.Parse(strings.ReplaceAll(reference, " ", "%20"))
	if err != nil {
		return target, "", false
	}
	base := &url.URL{Scheme: a.target.Scheme(), Host: a.target.Authority(), Path: "/"}
	if !strings.HasPrefix(reference, "/") && to.Scheme == "" {
		if own, err := url.ParseRequestURI(a.path); err == nil {
			base.Path, base.RawPath, base.RawQuery = own.Path, own.RawPath, own.RawQuery
		}
	}
	resolved := base.ResolveReference(to)
	if to.Scheme == "" && to.Host == "" {
		return a.target, resolved.RequestURI(), true
	}
	target, _, err = httpmsg.SplitURL(resolved.Scheme + "://" + resolved.Host)
	return target, resolved.RequestURI(), err == nil && strings.HasPrefix(resolved.Scheme, "http")
}

// A pageReader goes once through the tags of a page.
type pageReader struct {
	tokens   *html.Tokenizer
	own      address
	base     address
	sameSite func(a, b string) bool
	found    []Mention
	form     *form // that is open, if any
}

type form struct {
	tag     tag
	inputs  []Input
	buttons []tag // that send it to an address of their own
	pressed bool  // it has the input of its first button
	// choosing is true within a select whose value is still open.
	choosing bool
}

// A tag is the attributes of an element.
type tag map[string]string

func (t tag) has(name string) bool {
	_, found := t[name]
	return found
}

func inPage(target httpmsg.Target, path string, body []byte, sameSite func(a, b string) bool) []Mention {
	at := address{target, path}
	r := pageReader{tokens: html.NewTokenizer(bytes.NewReader(body)), own: at, base: at, sameSite: sameSite}
	attributes := tag{}
	for kind := r.tokens.Next(); kind != html.ErrorToken; kind = r.tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken && kind != html.EndTagToken {
			continue
		}
		name, more := r.tokens.TagName()
		if kind == html.EndTagToken {
			if string(name) == "form" {
				r.closeForm()
			}
			continue
		}
		clear(attributes)
		for more {
			var key, value []byte
			key, value, more = r.tokens.TagAttr()
			if isRead(key) {
				attributes[string(key)] = string(value)
			}
		}
		r.element(string(name), attributes)
	}
	r.closeForm()
	return r.found
}

func isRead(attribute []byte) bool {
	switch string(attribute) {
	case "href", "src", "action", "method", "enctype", "name", "type", "value", "checked", "selected", "disabled", "required",
		"formaction", "formmethod", "data-url", "data-method", "data-turbo-method":
		return true
	}
	return bytes.HasPrefix(attribute, []byte("hx-"))
}

func (r *pageReader) element(name string, t tag) {
	switch name {
	case "base":
		if target, path, ok := r.own.resolve(t["href"]); ok {
			r.base = address{target, path}
		}
	case "a", "area":
		r.link(cmp.Or(t["data-method"], t["data-turbo-method"], http.MethodGet), t["href"])
	case "iframe", "frame":
		r.link(http.MethodGet, t["src"])
	case "form":
		r.closeForm()
		r.form = &form{tag: maps.Clone(t)}
	case "input", "button", "select", "option", "textarea":
		if r.form != nil {
			r.form.add(name, t, r.tokens)
		}
	}
	if len(t) == 0 {
		return
	}
	if strings.HasPrefix(t["data-url"], "/") { // a script's, with a method that only the script knows
		r.link(t["data-method"], t["data-url"])
	}
	for _, method := range []string{"get", "post", "put", "patch", "delete"} {
		r.link(method, t["hx-"+method])
	}
}

func (r *pageReader) link(method, reference string) {
	if reference == "" || reference[0] == '#' {
		return
	}
	m, ok := r.mention(Link, method, r.base, reference)
	if ok && !endpoint.Static(endpoint.Request{Method: http.MethodGet, Path: m.Path}) {
		r.found = append(r.found, m)
	}
}

func (r *pageReader) mention(kind Kind, method string, from address, reference string) (m Mention, ok bool) {
	m = Mention{Kind: kind, Method: strings.ToUpper(method)}
	m.Target, m.Path, ok = from.resolve(reference)
	_, query, _ := strings.Cut(m.Path, "?")
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, _, _ := strings.Cut(pair, "=")
		m.Inputs = append(m.Inputs, Input{In: "query", Name: httpmsg.Unescape(name, true), Optional: true}) // the path has it
	}
	isMethod := slices.Contains([]string{"", "GET", "POST", "PUT", "PATCH", "DELETE"}, m.Method)
	return m, ok && isMethod && (m.Target.Host == r.own.target.Host || r.sameSite(m.Target.Host, r.own.target.Host))
}

// add notes a control with the value that a browser would send, or with a made-up one where the tester would type.
func (f *form) add(element string, t tag, tokens *html.Tokenizer) {
	in := Input{In: "form", Name: t["name"], Value: t["value"], Optional: t.has("disabled")}
	kind := strings.ToLower(t["type"])
	if element == "option" {
		if last := len(f.inputs) - 1; f.choosing && (f.inputs[last].Value == "" || t.has("selected")) {
			f.inputs[last].Value = t["value"]
		}
		return
	}
	f.choosing = element == "select" && in.Name != ""
	switch {
	case t.has("formaction"):
		f.buttons = append(f.buttons, maps.Clone(t))
		return
	case in.Name == "" || kind == "reset" || kind == "button":
		return
	case element == "button" || kind == "submit" || kind == "image":
		in.Optional, f.pressed = f.pressed, true
	case kind == "checkbox" || kind == "radio":
		in.Value, in.Optional = cmp.Or(in.Value, "on"), in.Optional || !t.has("checked")
	case kind == "file":
		in.In = "file"
	case element == "textarea" && tokens.Next() == html.TextToken:
		in.Value = strings.TrimPrefix(string(tokens.Text()), "\n")
	case element == "input" && kind != "hidden" && in.Value == "" && t.has("required"):
		in.Value = openapi.SampleText(in.Name, kind)
	}
	f.inputs = append(f.inputs, in)
}

func (r *pageReader) closeForm() {
	const mostButtons = 20 // each has a copy of the inputs
	f := r.form
	r.form = nil
	if f == nil {
		return
	}
	r.addForm(f, cmp.Or(f.tag["data-method"], f.tag["method"]), f.tag["action"])
	for _, button := range f.buttons[:min(len(f.buttons), mostButtons)] {
		r.addForm(f, cmp.Or(button["formmethod"], f.tag["method"]), button["formaction"])
	}
}

func (r *pageReader) addForm(f *form, method, action string) {
	from := r.base
	if action == "" {
		from = r.own
	}
	m, ok := r.mention(Form, cmp.Or(method, http.MethodGet), from, action)
	if !ok {
		return
	}
	if m.Method == http.MethodGet { // the fields replace the query
		m.Path, _, _ = strings.Cut(m.Path, "?")
		m.Inputs = nil
	} else {
		m.MediaType = openapi.Form
		if strings.EqualFold(f.tag["enctype"], openapi.Multipart) {
			m.MediaType = openapi.Multipart
		}
	}
	var query []string
	for _, in := range f.inputs {
		switch {
		case m.Method == http.MethodGet && !in.Optional:
			query = append(query, url.QueryEscape(in.Name)+"="+url.QueryEscape(in.Value))
			fallthrough
		case m.Method == http.MethodGet:
			in.In, in.Optional = "query", true
		case !in.Optional:
			m.Operation = cmp.Or(m.Operation, Action(m.Path, in.Name, in.Value))
		}
		m.Inputs = append(m.Inputs, in)
	}
	if query != nil {
		m.Path += "?" + strings.Join(query, "&")
	}
	r.found = append(r.found, m)
}

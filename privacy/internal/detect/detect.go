// Package detect holds the rules that find secrets and hosts in text of any format. Start at Detector.Scan.
//
// No format is parsed, since the text may be cut, broken or of several formats at once. One scan stops at the few
// bytes that can tie a name to a value (: = < ( [) and at long words, and small rules look at what stands around
// them. The scan also notes encoded ranges, which the caller decodes and scans in their turn.
//
// The dispatcher (dispatch.go) decides which rules see each stop. The scanner (scanner.go) is what the rules
// share: the text, how far it has been read, and the secrets found. Each family of rules has a file:
//
//	rule_assignment.go  name: "value", name = "value", name == "value", and numbers
//	rule_unquoted.go    name=value in URLs, forms, settings and logs
//	rule_line.go        HTTP headers and YAML
//	rule_container.go   lists and objects under a secret's name
//	rule_cookie.go      cookies, wherever they stand
//	rule_label.go       a name and its value in two fields: name="password" value="…"
//	rule_markup.go      the text of XML and HTML elements
//	rule_script.go      calls, defaults and declarations in source code
//	rule_login.go       logins in URLs, connection strings and command lines
//	rule_csv.go         columns under a secret's name
//	rule_context.go     random values after a hint: "your token is …", Bearer …, /reset/…
//	rule_shape.go       keys that need no name: JWTs, PEM blocks, the keys of cloud services
//	rule_host.go        host names and IP addresses
//
// To add a rule, write a function in its family's file, call it from the dispatcher or from a rule of that family,
// and add cases to the family's table in testdata. A new sensitive name needs only a word in package
// word. Raise privacy.RulesVersion whenever the rules find more.
//
// A function named find… starts from a position and looks for both a name and a value. One named read… is given
// the name and where its value starts. One named try… reports whether it applied, so that no other rule need run.
// A function that only inspects the text takes a text, not the scanner, and a family that must remember something
// between stops keeps that in a type of its own.
//
// The scan must stay linear on hostile text. So a rule looks back only a bounded distance, and a rule that looks
// ahead without a bound either moves a mark past what it has read or calls scanner.lookedAhead.
package detect

import "slices"

// Form is what is known about a text before it is scanned.
type Form uint8

// The forms.
const (
	AnyText  Form = iota
	HTTPHead      // an HTTP message's start line and headers
	FormBody      // a URL-encoded form, in which only & ends a value
)

// Findings are the result of scanning one text. What its encoded ranges hold is not included.
type Findings struct {
	Secrets List
	Hosts   List
	escaped List // ranges with URL, HTML or string escapes; in order, and none overlap
	packed  List // ranges of base64 or hex
}

// Encoded yields the encoded ranges. Base64 and hex come first, since undoing escapes may overwrite the text.
// Base64 or hex inside an escaped range is left out, as it is found again when that range is scanned.
func (f *Findings) Encoded(yield func(Span) bool) {
	around := 0
	for i := range f.packed.size {
		packed := f.packed.At(i)
		for around < f.escaped.size && f.escaped.At(around).End < packed.End {
			around++
		}
		if (around == f.escaped.size || f.escaped.At(around).Start > packed.Start) && !yield(*packed) {
			return
		}
	}
	for i := range f.escaped.size {
		if !yield(*f.escaped.At(i)) {
			return
		}
	}
}

// A Detector scans texts, one at a time. Its zero value looks for secrets, but not for hosts.
type Detector struct {
	Hosts bool
	// NoSecrets turns the rules for secrets off. Encoded ranges are then reported even where they lie inside a secret.
	NoSecrets bool
	roles     *roleCache // made for the first text that is long enough to pay for it
}

// Scan replaces the contents of into with what the rules find in input.
func (d *Detector) Scan(into *Findings, input []byte, form Form) {
	into.Secrets.Reset()
	into.Hosts.Reset()
	into.escaped.Reset()
	into.packed.Reset()
	if d.roles == nil && len(input) >= len(roleCache{}) {
		d.roles = &roleCache{}
	}
	t := text(slices.Clip(input))
	// A text can hold millions of tiny encoded ranges, each with a scan of its own.
	// Filling the fields in place is measurably faster than copying a composite literal.
	var rules dispatcher
	rules.scanner.init(t, form, &into.Secrets, d)
	rules.hosts.init(t, form, &into.Hosts)
	rules.encodings.init(t, form, into)
	rules.wantHosts = d.Hosts
	rules.run()
}

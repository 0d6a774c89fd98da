// Package detect holds the rules that find secrets, personal data and hosts in text of any format. Start at Detector.Scan.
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
//	rule_table.go       the same in an HTML table
//	rule_rows.go        the same in SQL's INSERT, and in JSON with columns and rows
//	rule_command.go     the short options of command lines: curl -b …, http -a …
//	rule_rpc.go         passwords by their position among a call's arguments
//	rule_code.go        short secrets that their place on a page gives away: backup codes, hidden inputs
//	rule_context.go     random values after a hint: "your token is …", Bearer …
//	rule_link.go        links that grant access: /reset/…, /hooks/…
//	rule_shape.go       keys that need no name: JWTs, PEM blocks, the keys of cloud services
//	rule_opaque.go      any other random value, unless explain.go finds it to be an id or a hash
//	rule_personal.go    personal data under a telling name, in any of the carriers above
//	rule_personalshape.go  mail addresses, phone numbers, cards and IBANs, wherever they stand
//	rule_street.go      street addresses, likewise
//	rule_host.go        host names and IP addresses
//
// answer.go reads a secret that only its request names, and caption.go tells labels and translations from secrets.
// KeepJSONValid and KeepScriptsValid fit the results to the syntax around them, and Suspects is the tripwire.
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

import (
	"slices"

	"belay/privacy/internal/word"
)

// Context is what is known about a text before it is scanned.
type Context struct {
	Form      Form
	InRequest bool      // a client sent it, so it holds no captions
	NoOpaque  bool      // it was decoded from a range with that flag
	Asked     word.Role // it answers a request for a secret; see AskedFor
}

// Form is the syntax of a text, where that changes how it is read.
type Form uint8

// The forms.
const (
	AnyText  Form = iota
	HTTPHead      // an HTTP message's start line and headers
	FormBody      // a URL-encoded form, in which only & ends a value
)

// Findings are the result of scanning one text. What its encoded ranges hold is not included.
type Findings struct {
	Secrets  List
	Personal List
	Hosts    List
	// Opaque are the random values that nothing beside them explains. Explained are the others, and some of those are a RecordID.
	Opaque, Explained List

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

// A Detector scans texts, one at a time. Its zero value looks for everything but hosts.
type Detector struct {
	Hosts bool
	// NoSecrets turns all other rules off. Encoded ranges are then reported even where they lie inside a secret.
	NoSecrets            bool
	NoPersonal, NoOpaque bool

	roles *roleCache // made for the first text that is long enough to pay for it
}

// Scan replaces the contents of into with what the rules find in input.
func (d *Detector) Scan(into *Findings, input []byte, context Context) {
	for _, list := range [...]*List{
		&into.Secrets, &into.Personal, &into.Hosts, &into.Opaque, &into.Explained, &into.escaped, &into.packed,
	} {
		list.Reset()
	}
	if d.roles == nil && len(input) >= 4*len(roleCache{}) {
		d.roles = &roleCache{}
	}
	t := text(slices.Clip(input))
	// A text can hold millions of tiny encoded ranges, each with a scan of its own.
	// Filling the fields in place is measurably faster than copying a composite literal.
	var rules dispatcher
	rules.scanner.init(t, context, into, d)
	rules.hosts.init(t, context.Form, &into.Hosts)
	rules.encodings.init(t, context.Form, into)
	rules.wantHosts = d.Hosts
	if !d.NoSecrets {
		if !d.NoOpaque && !context.NoOpaque {
			rules.opaque.unexplained, rules.opaque.explained = &into.Opaque, &into.Explained
		}
		rules.readAhead(context.Asked)
	}
	rules.run()
}

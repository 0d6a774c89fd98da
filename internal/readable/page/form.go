package page

import (
	"golang.org/x/net/html/atom"
)

type form struct {
	number                      int
	start                       int
	method, action, enctype, id span
	scriptMethod                span
	scripted                    *item // where a script sends it
	hidden                      bool
	unfinished                  bool // the page ends inside it, as one that a capture has cut
	fields                      []*field
}

// A field is an input, a select, a textarea or a button.
type field struct {
	kind        span // its type, or else its element's name; empty for a plain input
	name, value span
	hint        span // what the page calls it, if it has no name or no text
	label       []span
	spelling    string // made on first use
	options     []*option
	states      []span      // the names of attributes such as checked
	settings    []attribute // attributes such as formaction
	keys        []attribute // what stands for its name if it has none, such as its id
	form        *form       // the one that it stands in
	formID      span        // the one that it names
}

type option struct {
	value    span
	hasValue bool
	label    []span
	selected bool
}

// formState is the state of the forms that are being read.
type formState struct {
	form   *form // it stays open until its end tag, whatever else closes
	fields []*field
}

func (p *parser) startInForm(t *tag, e *element) {
	switch t.atom {
	case atom.Template:
		e.outerForm, p.form = p.form, nil
	case atom.Form:
		p.startForm(t, e)
	case atom.Input, atom.Textarea:
		p.addField(t)
	case atom.Select:
		e.choice = p.addField(t)
	case atom.Button:
		// A button that sends nothing is only text.
		submits := (p.form != nil || t.has("form")) && p.lower(t.get("type")) != "button"
		if submits || t.has("name") || t.has("formaction") {
			e.label = &p.addField(t).label
		}
	case atom.Option:
		if e.choice != nil {
			o := &option{value: t.get("value"), hasValue: t.has("value"), selected: t.has("selected")}
			e.choice.options, e.label = append(e.choice.options, o), &o.label
			p.entries++
		}
	}
}

func (p *parser) startForm(t *tag, e *element) {
	if p.form != nil { // a browser ignores a form in a form
		if a, found := t.find("action"); found {
			p.addAttribute(Links, t, a, e)
		}
		return
	}
	p.form = &form{
		number: len(p.forms) + 1, start: t.start, hidden: e.hidden, scriptMethod: t.method,
		method: t.get("method"), action: t.get("action"), enctype: t.get("enctype"), id: t.get("id"),
	}
	p.forms = append(p.forms, p.form)
	p.addRun(run{form: p.form}, e.place)
}

func (p *parser) addField(t *tag) *field {
	f := &field{
		kind: t.nameAt, name: t.get("name"), value: t.get("value"),
		hint: t.get("placeholder", "aria-label", "title", "data-tooltip-content", "id"), form: p.form, formID: t.get("form"),
	}
	if t.atom == atom.Input {
		f.kind = t.get("type")
	}
	for _, a := range t.attributes {
		switch a.name {
		case "id":
			if f.name.empty() && t.atom != atom.Button { // a script finds it by this
				f.keys = append(f.keys, a)
			}
		case "checked", "disabled", "readonly", "required", "multiple":
			f.states = append(f.states, a.nameAt)
		case "formaction", "formmethod", "formenctype", "accept", "pattern", "min", "max", "maxlength":
			f.settings = append(f.settings, a)
		default:
			if f.name.empty() && bindsField(a.name) {
				f.keys = append(f.keys, a)
			}
		}
	}
	p.fields = append(p.fields, f)
	p.entries++
	return f
}

// bindsField reports whether an attribute names the value that a framework keeps a field in.
func bindsField(name string) bool {
	return hasAnyPrefix(name, "v-model", "x-model", "ng-model", "data-ng-model", "wire:model", "formcontrolname", "[(ngmodel)]")
}

// takeLabel gives text to the button or the option that it stands in, and reports whether it did.
// It takes only a few words, since an element that was never closed holds the rest of the page.
func (p *parser) takeLabel(e *element, s span) bool {
	const mostRuns = 3
	s = p.trim(s)
	if e.label == nil || s.empty() || s.len() > briefValue || len(*e.label) == mostRuns {
		return false
	}
	*e.label = append(*e.label, s)
	if e.action != nil && e.action.label.empty() {
		e.action.label = s
	}
	return true
}

// assignFields gives each field to its form, which may come later in the page.
func (p *parser) assignFields() {
	byID := map[string]*form{}
	for _, f := range p.forms {
		if id := p.at(f.id); id != "" && byID[id] == nil {
			byID[id] = f
		}
	}
	for _, f := range p.fields {
		if !f.formID.empty() {
			f.form = byID[p.at(f.formID)]
		}
		if f.form == nil {
			p.loose = append(p.loose, f)
		} else {
			f.form.fields = append(f.form.fields, f)
		}
	}
}

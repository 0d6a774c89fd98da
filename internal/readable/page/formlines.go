package page

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"belay/privacy"
)

// A depth is how much is said of each thing.
type depth int

const (
	namesOnly depth = iota // for forms that do not fit otherwise
	inBrief
	inDetail
	inFull // for the code and the data of a listing
)

const (
	briefName     = 40
	briefValue    = 80
	detailedValue = 240
	briefOptions  = 8
	// manyAlike is how many forms must have the same fields before all but the first are given by their differences.
	manyAlike = 4
)

// formLines returns a line for each form. Those that repeat an earlier one come last, so that they crowd out no other.
func (v *viewer) formLines(d depth) []line {
	shapes, alike := make([]string, len(v.forms)), map[string][]*form{}
	for i, f := range v.forms {
		shapes[i] = v.shapeOf(f)
		alike[shapes[i]] = append(alike[shapes[i]], f)
	}
	var lines, repeats []line
	for i, f := range v.forms {
		if group := alike[shapes[i]]; len(group) >= manyAlike && group[0] != f {
			repeats = append(repeats, v.differences(f, group[0], d)...)
		} else {
			lines = append(lines, v.withFields(v.formHead(f), f.fields, d)...)
		}
	}
	if len(v.loose) > 0 {
		lines = append(lines, v.withFields(newLine(privacy.Fixed("In no form")), v.loose, d)...)
	}
	lines = append(lines, repeats...)
	if d == namesOnly {
		note := privacy.Format("[%s forms, shortened; in full: %s]", privacy.Number(len(v.forms)), v.ask(Forms, 0))
		return append([]line{newLine(note)}, lines...)
	}
	return lines
}

// shapeOf returns what alike forms have in common: all but their actions and values.
func (v *viewer) shapeOf(f *form) string {
	words := []string{v.lower(f.method), v.at(f.enctype), v.at(f.scriptMethod), strconv.FormatBool(f.unfinished)}
	for _, one := range f.fields {
		words = append(words, v.at(one.kind), v.at(one.name))
	}
	return strings.Join(words, "\x00")
}

func (v *viewer) formHead(f *form) line {
	l := newLine(privacy.Format("%s. ", privacy.Number(f.number)))
	switch v.lower(f.method) {
	case "", "get":
		l = l.with(own(privacy.Fixed("GET")))
	case "post":
		l = l.with(own(privacy.Fixed("POST")))
	default:
		l = l.with(v.clipped(f.method, briefName)...)
	}
	l = l.with(v.action(f)...)
	if !f.enctype.empty() {
		l = l.with(own(privacy.Fixed(" "))).with(v.clipped(f.enctype, briefName)...)
	}
	if f.action.empty() && !f.id.empty() { // a script probably sends it, and finds it by this
		l = l.with(own(privacy.Fixed(" id="))).with(v.clipped(f.id, briefName)...)
	}
	if f.hidden {
		l = l.with(own(privacy.Fixed(" (hidden)")))
	}
	if f.unfinished {
		l = l.with(own(privacy.Fixed(" (the page ends inside it, so fields may be missing)")))
	}
	return l.with(own(privacy.Format(" @%s", privacy.Number(v.Offset+f.start))))
}

func (v *viewer) action(f *form) []piece {
	pieces := []piece{own(privacy.Fixed(" "))}
	switch {
	case !f.action.empty():
		pieces = append(pieces, v.target(f.action)...)
	case f.scripted != nil:
		name := append(v.clipped(f.scripted.name, briefName), own(privacy.Fixed("=")))
		pieces = slices.Concat(pieces, name, v.target(f.scripted.value))
	default:
		pieces = append(pieces, own(privacy.Fixed("(no action)")))
	}
	if !f.scriptMethod.empty() {
		pieces = append(pieces, own(privacy.Fixed(" data-method=")), piece{span: f.scriptMethod})
	}
	return pieces
}

// differences describes a form by how it differs from the first of its shape.
func (v *viewer) differences(f, first *form, d depth) []line {
	head := newLine(privacy.Format("%s. like %s", privacy.Number(f.number), privacy.Number(first.number)))
	if v.at(f.action) != v.at(first.action) || f.scripted != first.scripted {
		head = head.with(v.action(f)...)
	}
	var changed []*field
	for i, one := range f.fields {
		if d != namesOnly && v.spelling(one) != v.spelling(first.fields[i]) {
			changed = append(changed, one)
		}
	}
	return v.withFields(head, changed, d)
}

// spelling returns a text that is equal for fields that say the same.
func (v *viewer) spelling(f *field) string {
	if f.spelling != "" {
		return f.spelling
	}
	var text strings.Builder
	add := func(spans ...span) {
		for _, s := range spans {
			text.WriteString(v.at(s))
			text.WriteByte(0)
		}
		text.WriteByte(1)
	}
	add(f.kind, f.name, f.value)
	add(f.label...)
	add(f.states...)
	if f.name.empty() {
		add(f.hint)
	}
	for _, a := range slices.Concat(f.keys, f.settings) {
		add(a.nameAt, a.value)
	}
	for _, o := range f.options {
		add(o.value)
		add(o.label...)
		if o.selected {
			add()
		}
	}
	f.spelling = text.String()
	return f.spelling
}

// withFields returns a form's head with its fields. Of equal fields with no name, it gives one.
func (v *viewer) withFields(head line, fields []*field, d depth) []line {
	var groups [][]piece
	said := map[string]bool{}
	for _, f := range fields {
		spelling := v.spelling(f)
		if said[spelling] && f.name.empty() || d == namesOnly && (f.name.empty() || said[v.at(f.name)]) {
			continue
		}
		said[spelling], said[v.at(f.name)] = true, true
		words := v.describe(f, d)
		separator := privacy.Fixed("; ")
		if len(groups) == 0 {
			separator = privacy.Fixed(": ")
		}
		words[0] = append([]piece{own(separator)}, words[0]...)
		groups = append(groups, words...)
	}
	return wrap(head, groups)
}

// describe returns a field's description, in groups between which a line may end.
func (v *viewer) describe(f *field, d depth) [][]piece {
	name := v.clipped(f.name, briefValue)
	switch {
	case d != namesOnly:
	case v.lower(f.kind) == "hidden" && !f.value.empty() && f.value.len() < briefName/2: // such as action=delete
		return [][]piece{slices.Concat(name, []piece{own(privacy.Fixed("="))}, v.value(f.value, briefName))}
	default:
		return [][]piece{name}
	}
	most := briefValue
	if d == inDetail {
		most = detailedValue
	}
	first := v.clipped(f.kind, briefName)
	if f.kind.empty() {
		first = []piece{own(privacy.Fixed("text"))}
	}
	if !f.name.empty() {
		first = append(append(first, own(privacy.Fixed(" "))), name...)
	}
	groups := [][]piece{first}
	for _, a := range f.keys {
		groups = append(groups, v.setting(a, briefValue))
	}
	if !f.value.empty() && !f.name.empty() {
		groups = append(groups, append([]piece{own(privacy.Fixed("="))}, v.value(f.value, most)...))
	}
	switch {
	case len(f.label) > 0:
		groups = append(groups, v.label(f.label...))
	case !f.value.empty() && f.name.empty():
		groups = append(groups, v.label(f.value))
	case slices.ContainsFunc(f.keys, func(a attribute) bool { return a.value == f.hint }):
	case !f.hint.empty() && (f.name.empty() || d == inDetail):
		groups = append(groups, v.label(f.hint))
	}
	for _, state := range f.states {
		groups = append(groups, []piece{own(privacy.Fixed(" ")), {span: state}})
	}
	for _, a := range f.settings {
		if d == inDetail || strings.HasPrefix(a.name, "form") || a.name == "accept" {
			groups = append(groups, v.setting(a, detailedValue))
		}
	}
	return append(groups, v.options(f.options, d)...)
}

func (v *viewer) setting(a attribute, most int) []piece {
	return slices.Concat([]piece{own(privacy.Fixed(" "))}, v.clipped(a.nameAt, briefName), []piece{own(privacy.Fixed("="))},
		v.value(a.value, most))
}

// value returns a value, in quotes if it has spaces or could be taken for several. A quote that the page escaped stays so,
// or a harmless payload would seem to have left its attribute.
func (v *viewer) value(s span, most int) []piece {
	pieces := v.clipped(s, most)
	if !s.empty() && !strings.ContainsAny(v.at(s), " \t\n;,") {
		return pieces
	}
	pieces[0].isCode = !opensJSON(v.at(s)) && strings.Contains(html.UnescapeString(v.at(pieces[0].span)), `"`)
	quote := own(privacy.Fixed(`"`))
	return append(append([]piece{quote}, pieces...), quote)
}

func (v *viewer) label(words ...span) []piece {
	pieces := []piece{own(privacy.Fixed(` "`))}
	for i, s := range words {
		if i > 0 {
			pieces = append(pieces, own(privacy.Fixed(" ")))
		}
		pieces = append(pieces, v.clipped(s, briefValue)...)
	}
	return append(pieces, own(privacy.Fixed(`"`)))
}

// options lists a select's options. In brief, those are the first few and the selected ones.
func (v *viewer) options(all []*option, d depth) (groups [][]piece) {
	for i, o := range all {
		if d == inDetail || i < briefOptions || o.selected || len(all) == briefOptions+1 {
			separator := privacy.Fixed(", ")
			if i == 0 {
				separator = privacy.Fixed(" (")
			}
			groups = append(groups, append([]piece{own(separator)}, v.option(o)...))
		}
	}
	switch {
	case len(groups) < len(all):
		note := privacy.Format(", %s more: %s)", privacy.Number(len(all)-len(groups)), v.ask(Forms, 0))
		return append(groups, []piece{own(note)})
	case len(all) > 0:
		return append(groups, []piece{own(privacy.Fixed(")"))})
	}
	return nil
}

func (v *viewer) option(o *option) (pieces []piece) {
	switch {
	case !o.hasValue:
		pieces = v.label(o.label...)
		pieces[0] = own(privacy.Fixed(`"`))
	case len(o.label) == 0 || len(o.label) == 1 && v.at(o.label[0]) == v.at(o.value):
		pieces = v.value(o.value, briefValue)
	default:
		pieces = append(v.value(o.value, briefValue), v.label(o.label...)...)
	}
	if o.selected {
		pieces = append(pieces, own(privacy.Fixed(" selected")))
	}
	return pieces
}

package finding

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A Field names one of a finding's texts. The values are stored.
type Field string

// The fields.
const (
	InTitle    Field = "title"
	InObserved Field = "observed"
	InSupposed Field = "supposed"
	InImpact   Field = "impact"
	InSteps    Field = "steps"
	InFix      Field = "fix"
	InCaptions Field = "captions"
)

func fields() []Field {
	return []Field{InTitle, InObserved, InSupposed, InImpact, InSteps, InFix, InCaptions}
}

// A Draft is what a model once wrote in a finding. The redactor must leave its guesses at a secret standing in the fields that
// may hold its words, or it would confirm them. In any other field it must hide that secret, for the same reason.
type Draft struct {
	httpmsg.Draft
	Fields []Field
}

func (f Finding) text(field Field) string {
	var captions []string
	for _, e := range f.Evidence {
		captions = append(captions, e.Caption)
	}
	return strings.TrimSpace(map[Field]string{
		InTitle: f.Title, InObserved: f.Observed, InSupposed: f.Supposed, InImpact: f.Impact, InFix: f.Fix,
		InSteps: strings.Join(f.Steps, "\n"), InCaptions: strings.Join(captions, "\n"),
	}[field])
}

// Texts returns all that is written in the finding, with a line end after each text.
func (f Finding) Texts() string {
	var all strings.Builder
	for _, field := range fields() {
		all.WriteString(f.text(field) + "\n")
	}
	return all.String()
}

// AsDraft returns the record that a model wrote all of the finding's texts, given the provenance of Texts.
func (f Finding) AsDraft(provenance string) Draft {
	written := slices.DeleteFunc(fields(), func(field Field) bool { return f.text(field) == "" })
	return Draft{Draft: httpmsg.Draft{Text: f.Texts(), Provenance: provenance}, Fields: written}
}

// DraftsIn returns the drafts whose words may stand in a field of an Edited finding.
func (f Finding) DraftsIn(field Field) (drafts []httpmsg.Draft) {
	for _, d := range f.Drafts {
		if slices.Contains(d.Fields, field) {
			drafts = append(drafts, d.Draft)
		}
	}
	return drafts
}

// ForEditing returns the finding as Edited, with a Draft of its texts if a model wrote them. Call it before changing them.
func (f Finding) ForEditing() Finding {
	if !f.Edited && f.WrittenIn != "" {
		f.Drafts = []Draft{f.AsDraft(f.WrittenIn)}
	}
	f.Edited = true
	return f
}

// EditedFrom returns a finding that the tester has changed. They may have moved a model's words into any field that they changed.
func (f Finding) EditedFrom(was Finding) Finding {
	f.Drafts = slices.Clone(f.Drafts)
	for i, d := range f.Drafts {
		f.Drafts[i].Fields = slices.DeleteFunc(fields(), func(field Field) bool {
			return f.text(field) == was.text(field) && !slices.Contains(d.Fields, field)
		})
	}
	return f
}

// IsSupposed reports whether the finding holds a model's words that the tester has not made their own.
func (f Finding) IsSupposed() bool {
	return !f.Adopted && (f.Supposed != "" || f.Source == Model && !f.Edited)
}

// AsRead returns the finding as it is to be read: what a model supposed is a part of what was observed, once it is Adopted.
func (f Finding) AsRead() Finding {
	if f.Adopted && f.Supposed != "" {
		f.Observed, f.Supposed = strings.TrimSpace(f.Supposed+"\n\n"+f.Observed), ""
	}
	return f
}

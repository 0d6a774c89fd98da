package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/tools/phrase"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// plainName matches what can be neither Markdown nor a link.
var plainName = lazyregexp.New(`^[\pL\d]+(?:-[\pL\d]+)*$`)

// A formatter puts text from the target into a reply. It hides secrets before it cuts or escapes the text, even in
// mode OFF: the reply may later be redacted for another backend, and the redactor would not recognise what is left
// of a cut secret.
type formatter struct{ redactor *privacy.Redactor }

func (b *Backend) newFormatter(ctx context.Context) (formatter, error) {
	r, err := b.vault.Redactor(ctx)
	if err != nil {
		return formatter{}, err
	}
	return formatter{r.In(min(r.Mode(), privacy.Balanced))}, nil
}

// redact hides the secrets in text and cuts it to limit bytes. It also leaves out what the tripwire suspects,
// because such a value can be recognised only in its original context.
func (out formatter) redact(text string, limit int) string {
	text = string(out.redactor.Text(text).Searchable())
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexAny(text[:limit], " /?&")+1] + "…"
}

// code quotes text so that it cannot become Markdown.
func (out formatter) code(text string) string {
	return fmt.Sprintf("`%s`", strings.NewReplacer("`", "%60", "\n", "%0A", "\r", "%0D").Replace(out.redact(text, 120)))
}

// sentence puts a finding's sentence, which may hold names from the target, on one line and without Markdown.
func (out formatter) sentence(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("`", "'", "**", "").Replace(out.redact(text, 200))), " ")
}

// name writes a name from the traffic, such as a user's, as a word of a sentence if it is one.
func (out formatter) name(text string) string {
	if shown := out.redact(text, 60); plainName().MatchString(shown) {
		return shown
	}
	return out.code(text)
}

// nameList names the first few, as in "alice, bob and 3 more".
func (out formatter) nameList(names []string) string {
	const most = 3
	var words []string
	for _, name := range names[:min(len(names), most)] {
		words = append(words, out.name(name))
	}
	if more := len(names) - most; more > 0 {
		words = append(words, fmt.Sprint(more, " more"))
	}
	return phrase.List(words)
}

// title returns a finding's title, unless a model has written in the finding: to redact that for the next model would
// confirm the guesses in it.
func (out formatter) title(f finding.Finding) string {
	if isByModel(f) {
		return "Written with a model"
	}
	return out.sentence(f.Title)
}

func isByModel(f finding.Finding) bool { return f.WrittenIn != "" || len(f.Drafts) > 0 }

// findingList has a line for each of the first few titles, and one that counts the findings that it leaves out.
func (out formatter) findingList(found []finding.Finding) string {
	var lines []string
	for len(found) == 1 || len(found) > 1 && len(lines) < maxListed { // the last is no longer than its count
		first, before := found[0], len(found)
		found = slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool {
			return f.Severity == first.Severity && f.IsLead == first.IsLead && f.Title == first.Title && isByModel(f) == isByModel(first)
		})
		line := fmt.Sprintf("- f%d **%s** %s", first.ID, first.Severity, out.title(first))
		if alike := before - len(found) - 1; alike > 0 {
			line += fmt.Sprintf(", and %d like it", alike)
		}
		if first.IsLead {
			line += " (unproved)"
		}
		lines = append(lines, line)
	}
	if len(found) > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more: %s", len(found), finding.BySeverity(found)))
	}
	return strings.Join(lines, "\n")
}

func (out formatter) codeList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = out.code(word)
	}
	return strings.Join(quoted, ", ")
}

package rules

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/privacy"
)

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

// nextStep names the command that would settle a lead, and for any other finding gives its last step.
func (out formatter) nextStep(f finding.Finding) string {
	if f.IsLead && f.Trial.Exchange != 0 {
		return out.code(fmt.Sprintf("/check %d %s", f.Trial.Exchange, f.Trial.Check)) + " would settle it."
	}
	if len(f.Steps) == 0 {
		return ""
	}
	return out.sentence(f.Steps[len(f.Steps)-1])
}

func (out formatter) codeList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = out.code(word)
	}
	return strings.Join(quoted, ", ")
}

package rules

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/finding"
	"belay/privacy"
)

// A pen writes the target's text into a reply. It hides secrets before it cuts or escapes, also
// in OFF: the reply is redacted for a later backend, and the rest of a cut secret would pass.
type pen struct{ r *privacy.Redactor }

func (b *Backend) pen(ctx context.Context) (pen, error) {
	r, err := b.vault.Redactor(ctx)
	if err != nil {
		return pen{}, err
	}
	return pen{r.In(min(r.Mode(), privacy.Balanced))}, nil
}

// clean leaves out what the tripwire suspects, since that is known only by its context.
func (p pen) clean(text string, limit int) string {
	text = string(p.r.Text(text).Searchable())
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexAny(text[:limit], " /?&")+1] + "…"
}

// code quotes text so that it cannot become Markdown.
func (p pen) code(text string) string {
	return fmt.Sprintf("`%s`", strings.NewReplacer("`", "%60", "\n", "%0A", "\r", "%0D").Replace(p.clean(text, 120)))
}

// prose keeps a finding's sentence, which may hold the target's names, to its line.
func (p pen) prose(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("`", "'", "**", "").Replace(p.clean(text, 200))), " ")
}

func (p pen) nextStep(f finding.Finding) string {
	if len(f.Steps) == 0 {
		return ""
	}
	return p.prose(f.Steps[len(f.Steps)-1])
}

func (p pen) listed(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = p.code(word)
	}
	return strings.Join(quoted, ", ")
}

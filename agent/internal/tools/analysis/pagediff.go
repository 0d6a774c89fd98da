package analysis

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	"belay/agent/internal/compare"

	"belay/internal/readable/page"
	"belay/privacy"
)

// maxPageChanges is fewer than maxChanges, since a line of a listing is longer than a tag.
const maxPageChanges = 25

// A pageDiff compares two pages by their listings.
type pageDiff struct {
	a, b         diffSide // the responses
	listA, listB page.Listing
	token        *regexp.Regexp
}

func newPageDiff(a, b diffSide, listA, listB page.Listing) pageDiff {
	return pageDiff{a, b, listA, listB, regexp.MustCompile(`\[(?:REDACTED|STRIPPED|JWT_REDACTED):\w+\]`)}
}

// sideOf puts a listing in the place of a response's body. Unless keepTokens is set, the secrets outside the page's text all
// compare as equal, since a form's token and a script's nonce change with each request.
func (d pageDiff) sideOf(response diffSide, listing privacy.Clean, keepTokens bool) diffSide {
	x := response.Redacted
	x.Response = privacy.Join(x.Response.Slice(0, response.body), listing)
	side := diffSideOf(x)
	if keepTokens {
		return side
	}
	text := []byte(side.text)
	for line := range bytes.Lines(text[side.body:]) {
		isText := line[0] == '|' || line[0] == '~'
		for _, at := range d.token.FindAllIndex(line, -1) {
			lastWord := line[bytes.LastIndexByte(line[:at[0]], ' ')+1 : at[0]]
			if inLink := bytes.HasPrefix(lastWord, []byte("→")); inLink || !isText {
				copy(line[at[0]:], strings.Repeat("*", at[1]-at[0]))
			}
		}
	}
	side.text = string(text)
	return side
}

func (d pageDiff) compare(listA, listB privacy.Clean, keepTokens bool, offset int) (_ compare.Result, a, b diffSide) {
	a, b = d.sideOf(d.a, listA, keepTokens), d.sideOf(d.b, listB, keepTokens)
	return compare.Listings(a.text, b.text, a.body, b.body, offset, maxPageChanges), a, b
}

// render lists the differences in the content. Only if there are none does it list those in the frame.
func (d pageDiff) render(ctx context.Context, r *privacy.Redactor, heading privacy.Clean, offset int) (privacy.Clean, error) {
	content, a, b := d.compare(d.listA.Content, d.listB.Content, false, offset)
	frame, frameA, frameB := d.compare(d.listA.Frame, d.listB.Frame, false, offset)
	withTokens, _, _ := d.compare(d.listA.Content, d.listB.Content, true, 0)
	listed := content
	parts := []privacy.Clean{heading, headVerdict(content)}
	switch {
	case content.Body > 0:
		parts = append(parts, privacy.Format("Differences in the pages' text, forms, links and scripts: %s.",
			privacy.Number(content.Body)))
		if frame.Body > 0 {
			parts = append(parts, privacy.Format(" Left out: %s in the navigation and footer.", privacy.Number(frame.Body)))
		}
	case frame.Body > 0:
		listed, a, b = frame, frameA, frameB
		parts = append(parts, privacy.Format("The pages read the same but for their navigation and footer, with differences: %s.",
			privacy.Number(frame.Body)))
	default:
		parts = append(parts, privacy.Fixed("The pages read the same, but their bytes differ."))
	}
	if withTokens.Body > content.Body {
		parts = append(parts, privacy.Format(" Lines that differ only in a token: %s.", privacy.Number(withTokens.Body-content.Body)))
	}
	if content.Cut || d.listA.Cut || d.listB.Cut {
		parts = append(parts, privacy.Fixed(" The pages are too large, and their ends were not compared."))
	}
	parts = append(parts, partialNote(d.a, d.b), privacy.Fixed(` "raw":true compares the markup too.`))
	return changeRows(listed, offset, a, b).Under(privacy.Join(parts...)).Render(ctx, r)
}

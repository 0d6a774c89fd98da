package page_test

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"belay/internal/readable/page"
	"belay/internal/samples"
	"belay/privacy"
)

type capturedPage struct {
	body privacy.Clean
	page.Options
}

// capturedPages returns the HTML pages of a real application's capture. Each has the frame of the last four other addresses.
func capturedPages(t *testing.T, name string) (pages []capturedPage) {
	data := samples.Capture(t, name)
	var har struct {
		Log struct {
			Entries []struct {
				Request  struct{ URL string }
				Response struct {
					Content struct{ MimeType, Text, Encoding string }
				}
			}
		}
	}
	must(t, json.Unmarshal(data, &har))
	r, seen := newRedactor(t), map[string]bool{}
	var earlier []privacy.Clean
	for _, entry := range har.Log.Entries {
		content := entry.Response.Content
		if content.Encoding == "base64" {
			decoded, err := base64.StdEncoding.DecodeString(content.Text)
			must(t, err)
			content.Text = string(decoded)
		}
		if !strings.Contains(content.MimeType, "html") || !strings.Contains(content.Text, "<body") {
			continue
		}
		frame := page.LearnFrame(earlier[max(0, len(earlier)-4):]...)
		body := r.Text(content.Text)
		pages = append(pages, capturedPage{body, page.Options{URL: r.Text(entry.Request.URL), Frame: frame, Offset: 500, Budget: 7500}})
		if !seen[entry.Request.URL] {
			seen[entry.Request.URL], earlier = true, append(earlier, body)
		}
	}
	return pages
}

func TestRealPagesLoseNothingWithoutSayingSo(t *testing.T) {
	for _, name := range []string{"gitea", "django", "wordpress", "oidc", "weak"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pages := capturedPages(t, name)
			for _, p := range pages {
				lost, err := losses(p.body, p.Options)
				if err != nil || len(lost) > 0 {
					t.Errorf("%s lost %q; %v", p.URL, lost, err)
				}
			}
			if name == "gitea" {
				checkGiteaIsShort(t, pages)
			}
		})
	}
}

func checkGiteaIsShort(t *testing.T, pages []capturedPage) {
	var shares []float64
	issuePages := 0
	for _, p := range pages {
		view, forms := page.View(p.body, p.Options).String(), strings.Count(p.body.String(), "<form")
		shares = append(shares, float64(len(view))/float64(len(p.body.String())))
		if listed := len(formLine.FindAllString(view, -1)); listed != forms {
			t.Errorf("the overview of %s has %d of %d forms", p.URL, listed, forms)
		}
		if strings.HasSuffix(p.URL.String(), "/payroll/issues/1") && forms == 16 {
			issuePages++
			shows(t, view, "Salary of", "/issues/1/delete", "hidden action=block", "/times/stopwatch/start")
			lacks(t, view, "shortened", "more lines: part text")
		}
	}
	slices.Sort(shares)
	median := shares[len(shares)/2]
	t.Logf("of %d pages, the median view has %.1f%% of the raw bytes", len(pages), 100*median)
	if median > 0.1 || issuePages == 0 {
		t.Errorf("the median view has %.2f of the raw bytes, and %d issue pages were found", median, issuePages)
	}
}

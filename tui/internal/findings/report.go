package findings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/config"
	"belay/internal/finding"
	"belay/internal/report"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/userfile"
	"belay/internal/writeup"
	"belay/privacy"
	"belay/tui/internal/ui"
)

// A Reporter writes reports from the pane.
type Reporter struct {
	Sources       report.Sources
	Paths         config.Paths      // where the tester's templates may be
	CheckPurposes map[string]string // as in report.Options

	unstored string // a cover that the store has refused
}

// Command is /report.
func (r *Reporter) Command(_ ui.State, argument string) (ui.Intent, error) {
	if strings.EqualFold(argument, "edit") {
		return r.editCover(), nil
	}
	o := report.Options{CheckPurposes: r.CheckPurposes}
	if first, rest, _ := strings.Cut(argument, " "); strings.EqualFold(first, "all") {
		o.All, argument = true, strings.TrimSpace(rest)
	}
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		outcome, err := r.write(ctx, strings.Trim(argument, `"'`), o)
		if err != nil {
			return ui.Fail(fmt.Errorf("no report was written: %w", err))
		}
		return ui.Notice(outcome)
	}), nil
}

// destination reads where a report is to go: a file, whose extension gives the format, or a folder, or a format alone.
func destination(typed string) (path string, format report.Format, err error) {
	if format, known := report.ParseFormat(cmp.Or(typed, "html")); known {
		return "", format, nil
	}
	path, err = userfile.Expand(typed)
	if err != nil {
		return "", "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path, report.HTML, nil
	}
	format, known := report.ParseFormat(strings.TrimPrefix(filepath.Ext(path), "."))
	if !known {
		return "", "", errors.New("name a folder, or a file that ends in .html, .md, .json or .sarif; a browser prints HTML as PDF")
	}
	return path, format, nil
}

func (r *Reporter) write(ctx context.Context, typed string, o report.Options) (outcome string, err error) {
	path, format, err := destination(typed)
	if err != nil {
		return "", err
	}
	layout, err := report.FindTemplate(format, "", r.Paths)
	if err != nil {
		return "", err
	}
	o.Format, o.Time = format, time.Now()
	gathered, err := report.Gather(ctx, r.Sources, o)
	if err != nil {
		return "", err
	}
	var content bytes.Buffer
	if err := gathered.Write(&content, layout); err != nil {
		return "", err
	}
	path, err = userfile.WriteNamed(path, "belay-report", string(format), content.Bytes())
	if err != nil {
		return "", fmt.Errorf("%w; give /report another file name", err)
	}
	return describe(gathered, path, layout), nil
}

// describe says what the tester should know before they hand a report over.
func describe(r report.Report, path string, layout report.Template) string {
	state := "redacted as in " + r.Mode.String()
	if r.Mode == privacy.Off {
		state = "NOT redacted"
	}
	parts := []string{fmt.Sprintf("wrote %s, %s, to %s", screen.Count(len(r.Counted()), "finding"), state, path)}
	if layout.Path != "" {
		parts = append(parts, "with the template "+layout.Path)
	}
	unjudged := 0
	for _, e := range r.Counted() {
		if e.State == finding.Open || e.ByModel {
			unjudged++
		}
	}
	if unjudged > 0 {
		parts = append(parts, fmt.Sprintf("%d not yet confirmed (F3 lists them)", unjudged))
	}
	if left := r.LeftOut.String(); left != "" {
		parts = append(parts, "left out: "+left+", which /report all includes")
	}
	return strings.Join(parts, "; ")
}

// editCover opens the report's title and summary in the tester's editor.
func (r *Reporter) editCover() ui.Intent {
	unstored := r.unstored
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		cover, err := r.Sources.Store.Findings.Cover(ctx)
		if err != nil {
			return ui.Fail(err)
		}
		document := cmp.Or(unstored, writeup.FormatCover(cmp.Or(cover.Title, report.DefaultTitle), cover.Summary))
		return ui.EditText{Text: document, FileName: "summary.md", Done: r.saveCover}
	})
}

func (r *Reporter) saveCover(document string, err error) ui.Intent {
	if err != nil {
		return ui.Fail(err)
	}
	r.unstored = ""
	if strings.TrimSpace(document) == "" {
		return ui.Notice("the file was empty, so the title and the summary are as they were")
	}
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		title, summary := writeup.ParseCover(document)
		if err := r.Sources.Store.Findings.SetCover(ctx, store.Cover{Title: title, Summary: summary}); err != nil {
			return ui.All(ui.Act(func() { r.unstored = document }), ui.Fail(fmt.Errorf("%w; /report edit goes on with your text", err)))
		}
		return ui.Notice("the title and the summary are saved; /report writes the report")
	})
}

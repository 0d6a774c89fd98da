package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/ingest"
	"belay/tui/view"
)

// maxWarnings keeps a file of bad entries from burying its own summary.
const maxWarnings = 20

func newImportCommand(f *globalFlags) *cobra.Command {
	var out results
	return out.addFlagTo(&cobra.Command{
		Use:   "import FILE...",
		Short: "Read HAR, Burp XML, curl commands and other exports",
		Long: `Read files of traffic, also gzipped or zipped:

  HAR, and Playwright's zip of one
  Burp's "Save items" XML, scanner-issue XML, text log, or settings (the scope)
  ZAP's exported messages, mitmproxy's flows, Caido's JSON or CSV
  Raw requests, a Postman collection, curl or Invoke-WebRequest commands
  An OpenAPI or Swagger definition, in JSON or YAML, for belay endpoints

belay tells the format from the content, and runs no command that a file holds.
The name - stands for standard input. Importing a file again adds nothing.
A message that the file cut or damaged is restored, or else marked partial; a
later file that has all of it completes it. A bad entry is reported and skipped.`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, files []string) error {
			var err, unprinted error
			printSummary := func(r importRecord) { unprinted = cmp.Or(unprinted, out.print(r, r.summary...)) }
			w.Users.Follow(ctx, func() { err = importFiles(ctx, w, files, printSummary, warn) })
			return errors.Join(err, unprinted, w.warnOfUnreadableScope(context.WithoutCancel(ctx)))
		}),
	})
}

// An importRecord is a line of belay import --json or belay sync --json. It counts what came from one source.
type importRecord struct {
	Source    string `json:"source"`    // `burp` or `file`
	File      string `json:"file"`      // empty for Burp
	Added     int    `json:"added"`     // new exchanges
	Known     int    `json:"known"`     // exchanges of a file that were stored already
	Skipped   int    `json:"skipped"`   // bad entries
	Partial   int    `json:"partial"`   // of the new exchanges
	Completed int    `json:"completed"` // partial exchanges that are now whole
	Corrected int    `json:"corrected"` // exchanges that an earlier belay had misread

	SocketMessages int    `json:"websocket_messages"`
	Issues         int    `json:"issues"`          // of Burp's scanner
	OrganizerItems int    `json:"organizer_items"` // only from Burp
	Scope          bool   `json:"scope"`           // the file was Burp's settings, and its scope is stored
	Error          string `json:"error,omitempty"` // why the source was not read to its end

	summary []string // the same in words; none if a failure is all there is to say
}

func newImportRecord(file string, counts ingest.Imported, err error) importRecord {
	r := importRecord{
		Source: "file", File: file, Added: counts.Added, Known: counts.Known, Skipped: counts.Skipped, Partial: counts.Partial,
		Completed: counts.Completed, Corrected: counts.Corrected, SocketMessages: counts.Messages, Issues: counts.Issues,
		Scope: counts.Scope,
	}
	if err != nil {
		r.Error = err.Error()
	}
	if err == nil || counts != (ingest.Imported{}) {
		r.summary = []string{file + ": " + counts.String()}
	}
	return r
}

// importFiles imports each file, and passes on the record and the warnings of each. It goes on after a file that fails.
func importFiles(ctx context.Context, w *workspace, files []string, done func(importRecord), warning func(string)) error {
	var errs []error
	for _, name := range files {
		counts, err := importFile(ctx, w, name, warning)
		done(newImportRecord(name, counts, err))
		if counts.Advice != "" {
			warning(name + ": " + counts.Advice)
		}
		if ctx.Err() != nil {
			if err != nil {
				warning(name + ": not read to its end; import it again to get the rest")
			}
			return ctx.Err()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func importFile(ctx context.Context, w *workspace, name string, warning func(string)) (ingest.Imported, error) {
	file, err := openInput(name)
	if err != nil {
		return ingest.Imported{}, err
	}
	defer func() { _ = file.Close() }()
	input := newProgressReader(file)
	defer input.line.erase()
	warnings := 0
	return ingest.Import(ctx, w.Store, input, func(text string) {
		warnings++
		if warnings <= maxWarnings {
			input.line.erase()
			warning(name + ": " + text)
		} else if warnings == maxWarnings+1 {
			warning(name + ": further warnings are left out")
		}
	})
}

// A progressReader reads a file, and shows how far it has come.
type progressReader struct {
	file        *os.File
	read, total int64 // total is 0 for a pipe
	line        *progressLine
	shownAt     time.Time
}

func newProgressReader(file *os.File) *progressReader {
	p := &progressReader{file: file, line: newProgressLine(), shownAt: time.Now()}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		p.total = info.Size()
	}
	return p
}

func (p *progressReader) Read(b []byte) (int, error) {
	const interval = 100 * time.Millisecond
	n, err := p.file.Read(b)
	p.read += int64(n)
	if p.line.enabled && time.Since(p.shownAt) >= interval {
		text := "importing: " + view.Size(int(p.read))
		if p.total > 0 {
			text += fmt.Sprintf(" of %s, %d%%", view.Size(int(p.total)), 100*p.read/p.total)
		}
		p.line.show(text)
		p.shownAt = time.Now()
	}
	return n, err
}

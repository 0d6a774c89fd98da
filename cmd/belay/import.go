package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/internal/userfile"
)

// maxWarnings keeps a file of bad entries from burying its own summary.
const maxWarnings = 20

func newImportCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE...",
		Short: "Read Burp XML, HAR, raw requests or Burp's settings",
		Long: `Read Burp's "Save items" or scanner-issue XML, HAR, raw requests, or the scope
in a Burp settings file. The format is known by content, and - is standard input.
A message that the file cut or damaged is restored, or else marked partial.
Partial exchanges are completed in place. Importing a file again adds nothing.
A bad entry is reported and skipped.`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.inWorkspace(func(ctx context.Context, w *workspace, files []string) error {
			err := importFiles(ctx, w, files, func(text string) { fmt.Println(screen.Escape(text).Unstyled()) }, warn)
			return errors.Join(err, w.warnOfScope(context.WithoutCancel(ctx)))
		}),
	}
}

// importFiles goes on after a file that fails.
func importFiles(ctx context.Context, w *workspace, files []string, summary, warning func(string)) error {
	var errs []error
	for _, name := range files {
		counts, err := importFile(ctx, w, name, warning)
		if err == nil || counts != (ingest.Imported{}) {
			summary(name + ": " + counts.String())
		}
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
	bar := newProgress(file)
	defer bar.erase()
	warnings := 0
	return ingest.Import(ctx, w.Store, bar, func(text string) {
		if warnings++; warnings <= maxWarnings {
			bar.erase()
			warning(name + ": " + text)
		} else if warnings == maxWarnings+1 {
			warning(name + ": further warnings are left out")
		}
	})
}

// openInput opens a file, or standard input for "-".
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	name, err := userfile.Expand(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, errors.New("this is a folder; name the files in it")
	}
	file, err := os.Open(name)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("%w; check the path", pathErr.Err)
	}
	return file, err
}

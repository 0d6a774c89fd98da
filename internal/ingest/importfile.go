package ingest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"belay/internal/store"
)

// A FileReport is what became of a file, in short.
type FileReport struct {
	Imported
	firstWarning string
	Err          error
}

// ImportFile is Import for a file that the screen reports on in one line.
func ImportFile(ctx context.Context, st *store.Store, path string) (report FileReport) {
	// Opening a named pipe would wait for its writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return FileReport{Err: errors.New("it is not a file; name the export itself")}
	}
	file, err := os.Open(path)
	if err != nil {
		return FileReport{Err: withoutPath(err)}
	}
	defer func() { _ = file.Close() }()
	report.Imported, report.Err = Import(ctx, st, file, func(warning string) {
		if report.firstWarning == "" {
			report.firstWarning = warning
		}
	})
	return report
}

func (r FileReport) String() string {
	parts := []string{"", r.firstWarning, r.Advice}
	if r.Err == nil || r.Imported != (Imported{}) {
		parts[0] = r.Imported.String()
	}
	if r.Err != nil {
		parts = append(parts, r.Err.Error())
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

package history

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"belay/internal/ingest"
	"belay/internal/userfile"
	"belay/tui/internal/ui"
)

// ImportCommand is /import. The screen stays in use while the file is read.
func ImportCommand(
	ctx context.Context, importFile func(context.Context, string) ingest.FileReport,
) func(ui.State, string) (ui.Intent, error) {
	return func(_ ui.State, argument string) (ui.Intent, error) {
		path, err := userfile.Expand(strings.Trim(argument, `"'`))
		if path == "" {
			return nil, cmp.Or(err, errors.New("/import takes a file, such as a HAR"))
		}
		return ui.All(ui.Flash("importing…"), ui.Run(func() ui.Intent {
			report := importFile(ctx, path)
			line := filepath.Base(path) + ": " + report.String()
			if report.Err != nil {
				return ui.All(ui.Flash(""), ui.TrafficChanged{}, ui.Fail(errors.New(line)))
			}
			return ui.All(ui.Flash(""), ui.TrafficChanged{}, ui.Notice(line))
		})), nil
	}
}

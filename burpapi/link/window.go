package link

import (
	"context"
	"maps"
	"slices"

	"belay/internal/match"
	"belay/internal/record"
)

const (
	// The newest recentRows are compared whenever there is news, for a row that shows up late and for a new note.
	recentRows = 500
	// So are the newest maxUnanswered older rows with no response. A failed request never gets one.
	maxUnanswered = 2000
)

// A listedRow is what the index says of a row in Burp.
type listedRow struct {
	number   int64
	stamp    match.Stamp
	answered bool
}

// readIndex lists the rows above a number and those that are named, by number.
func readIndex(ctx context.Context, a *attachment, after int64, named []int64) (index []listedRow, err error) {
	call := record.New("index").WithNumbers("after", after).WithNumbers("id", named...)
	_, err = a.read(ctx, call, func(r *record.Record) error {
		index = append(index, listedRow{r.Number("id"), match.StampOf(r.Time(), r.Text("notes")), r.Flag("answered")})
		return nil
	})
	return index, err
}

// A window holds what is stored of the rows that may still change: every row above a number, and older ones with no response.
type window struct {
	after  int64
	stored map[int64]storedRow // by number
}

type storedRow struct {
	stamp    match.Stamp
	answered bool
	listed   bool // Burp had the row at the last look
}

func newWindow(entries []match.Entry) *window {
	w := &window{stored: make(map[int64]storedRow, len(entries))}
	w.add(entries)
	return w
}

func (w *window) add(entries []match.Entry) {
	for _, entry := range entries {
		w.stored[entry.ID] = storedRow{stamp: entry.Stamp(), answered: entry.Answered()}
	}
}

// unanswered returns the numbers of the rows that are in the window only for their missing responses.
func (w *window) unanswered() []int64 {
	return slices.DeleteFunc(slices.Collect(maps.Keys(w.stored)), func(number int64) bool { return number > w.after })
}

// renumbered reports whether a number now belongs to another row than the stored one, as it may after the history was cleared.
func (w *window) renumbered(index []listedRow) bool {
	return slices.ContainsFunc(index, func(row listedRow) bool {
		stored, known := w.stored[row.number]
		return known && !stored.stamp.SameTime(row.stamp)
	})
}

// lostAny reports whether rows have been deleted since the last look. Their numbers may then be given out again.
func (w *window) lostAny(index []listedRow) bool {
	missing := 0
	for _, stored := range w.stored {
		if stored.listed {
			missing++
		}
	}
	for _, row := range index {
		if w.stored[row.number].listed {
			missing--
		}
	}
	return missing > 0
}

// changed returns the rows that are new, or that have a new note or response.
func (w *window) changed(index []listedRow) []listedRow {
	return slices.DeleteFunc(slices.Clone(index), func(row listedRow) bool {
		stored := w.stored[row.number]
		return stored.stamp == row.stamp && (stored.answered || !row.answered)
	})
}

// moveTo drops the rows that need no more looks, once those of an index are stored.
func (w *window) moveTo(index []listedRow) {
	if len(index) > recentRows {
		w.after = max(w.after, index[len(index)-recentRows-1].number)
	}
	kept := map[int64]storedRow{}
	for number, stored := range w.stored {
		if number > w.after {
			kept[number] = stored
		}
	}
	unanswered := 0
	for _, row := range slices.Backward(index) {
		stored, known := w.stored[row.number]
		isOld := row.number <= w.after
		if !known || isOld && (stored.answered || unanswered == maxUnanswered) {
			continue
		}
		if isOld {
			unanswered++
		}
		stored.listed = true
		kept[row.number] = stored
	}
	w.stored = kept
}

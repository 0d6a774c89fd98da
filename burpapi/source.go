package burpapi

import (
	"context"
	"errors"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

// The tools that read Burp's lists, for Status.Lacks and Source.DialogHint.
const (
	HistoryTool   = "proxy_http_history"
	SocketsTool   = "proxy_ws_history"
	IssuesTool    = "scanner_issues"
	OrganizerTool = "get_organizer_items"
)

// A Source reads what Burp holds.
type Source interface {
	Status
	// DialogHint returns what to tell the tester while a tool gets no answer, if Burp may be showing a dialog about it.
	DialogHint(tool string) string
	// Scope returns the project's options reduced to its scope, since the rest can hold credentials.
	Scope(ctx context.Context) ([]byte, error)
	// Follow returns a follower that copies Burp's traffic into project. It does not connect.
	Follow(project Project) Follower
	// CheckHistory reports why the HTTP history cannot be read. It keeps nothing.
	CheckHistory(ctx context.Context) error
	// SocketMessages returns the proxy's WebSocket history, in Burp's order, unless the follower copies it.
	SocketMessages(ctx context.Context) ([]httpmsg.SocketMessage, error)
	// Issues returns the scanner's issues.
	Issues(ctx context.Context) ([]Issue, error)
	// Organizer returns the Organizer's items from offset on, oldest first. Past offset 0, a denial may read as no items.
	Organizer(ctx context.Context, offset int) ([]OrganizerItem, error)
}

// An Issue is a scanner issue with its evidence.
type Issue struct {
	httpmsg.Issue
	Evidence []httpmsg.Exchange
}

// An OrganizerItem is an item of Burp's Organizer. An item that cannot be read has no Request.
type OrganizerItem struct {
	httpmsg.Exchange
	Number int64
	Status string
}

// A Follower keeps a History up to date with Burp.
type Follower interface {
	// Sync puts the rows that are new or have changed into the history. Calls never overlap, and are made only in the
	// process that holds the engagement's lock. If Burp may hold another project, Sync returns ErrOtherProject.
	Sync(ctx context.Context, o SyncOptions) (SyncResult, error)
	// Pushed receives a value when rows wait for the next Sync, which then comes at once.
	// A follower that can only ask Burp for news returns nil, and is polled.
	Pushed() <-chan struct{}
	// Stalled reports whether Burp has been silent for longer than the size of its history explains.
	// It may be called during a Sync.
	Stalled() bool
}

// SyncOptions are the evidence about Burp's project that a follower cannot get by itself.
type SyncOptions struct {
	// StoredScope and Scope are what Source.Scope returned for the last sync and for this one. Either may be nil.
	StoredScope, Scope []byte
	// Reconnected says that the project has not been confirmed on the present connection.
	Reconnected bool
	// Thorough says that the tester has asked for this sync, or that another process may have synced since the last.
	// A follower that goes by news must then look at everything again.
	Thorough bool
}

// A SyncResult holds what a follower found, besides the rows that it stored. It is valid with an error too.
type SyncResult struct {
	Deleted   int           // rows that are gone from Burp
	Undecided bool          // Burp has no rows, or too few to tell whose project it holds
	Advice    string        // for the tester, about the extension's settings
	Cost      time.Duration // for how long the sync kept Burp busy
}

// A Project is belay's stored copy of the traffic in Burp's project. An MCP extension fills only its History.
type Project interface {
	History
	// Origin returns what SetOrigin was last given. It is zero after the tester has accepted another project.
	Origin(ctx context.Context) (Origin, error)
	SetOrigin(ctx context.Context, origin Origin) error
	// PutSocketMessages stores the messages whose keys are new.
	PutSocketMessages(ctx context.Context, messages []httpmsg.KeyedSocketMessage) error
	// JournalEnd returns the number of the last entry that was put from a journal, or 0.
	JournalEnd(ctx context.Context, journal string) (int64, error)
	// PutJournal stores entries, and moves the journal's end past them, all or none.
	PutJournal(ctx context.Context, journal string, entries []JournalEntry) error
}

// An Origin is where the stored rows are from.
type Origin struct {
	Project string // its id in Burp
	Loading string // names one loading of belay's extension
}

// A JournalEntry is traffic that Burp does not list: an exchange of Repeater's, or one that the tester sent to belay.
type JournalEntry struct {
	Number     int64
	Exchange   httpmsg.Exchange
	SelectedAt time.Time // when the tester sent it to belay; zero for Repeater's
}

// A History is belay's stored copy of Burp's HTTP history. Its entries let a follower recognise rows, and projects,
// by their content.
//
// An entry's id is Burp's own number if its fingerprint is Numbered, and otherwise only gives its place. A follower that
// needs Burp's numbers and finds other entries must first Replace their ids, or return ErrOtherProject.
type History interface {
	// Put stores rows under their ids, and returns their entries. A row with a known id adds no exchange: it brings the
	// stored one a late response, or more of a message that was cut. So a row can be delivered any number of times.
	// A numbered row is exact, and replaces the stored bytes, target, time and note.
	Put(ctx context.Context, rows []Row) ([]match.Entry, error)
	// Entries lists the stored rows by id. The caller may change the list.
	Entries(ctx context.Context) ([]match.Entry, error)
	// Replace makes entries the whole list, to drop rows or to give them other ids. It deletes no exchange.
	Replace(ctx context.Context, entries []match.Entry) error
	// Archived lists the rows of the projects that Burp held before the tester accepted another.
	Archived(ctx context.Context) ([]match.Entry, error)
	// Exchange returns a stored exchange. If the tester has had it forgotten, its ID is 0.
	Exchange(ctx context.Context, id int64) (httpmsg.Exchange, error)
	// Hosts returns the host of each of the given exchanges that is still stored.
	Hosts(ctx context.Context, exchanges map[int64]bool) (map[int64]string, error)
}

// A Row is one row of Burp's HTTP history, as a follower delivers it.
type Row struct {
	ID          int64             // 1 or more, and rising with the row's place in the history
	Fingerprint match.Fingerprint // is kept for the follower
	Exchange    httpmsg.Exchange  // has no Request if the row cannot be read
	// Advice is given to the tester if the row is stored partial. Without it, the row is counted as cut by Burp.
	Advice string
}

// IsModelRequest reports whether belay made a request to a model. Such a request holds the backend's key, and is never stored.
func IsModelRequest(request httpmsg.Message) bool {
	return request.Get("User-Agent") == httpmsg.ModelAgent
}

// Check reads from a source as a sync does, and keeps nothing. It returns what it found, and any advice for the tester.
func Check(ctx context.Context, source Source) (found string, advice []string, err error) {
	if err := source.CheckHistory(ctx); err != nil {
		return "", nil, err
	}
	_, err = source.Scope(ctx)
	extension := source.Extension()
	switch {
	case errors.Is(err, ErrDenied) && extension.ScopeAdvice != "":
		found = extension.Name + "; its history can be read"
		advice = append(advice, extension.ScopeAdvice)
	case err != nil:
		return "", nil, err
	default:
		found = extension.Name + "; its history and scope can be read"
	}
	if extension.PrivacyAdvice != "" {
		advice = append(advice, extension.PrivacyAdvice)
	}
	return found, advice, nil
}

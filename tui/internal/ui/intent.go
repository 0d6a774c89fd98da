package ui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/sitemap"
	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/view"
)

// An Intent is something that a component asks the root to do. The nil Intent asks for nothing.
type Intent interface{ isIntent() }

// A Sequence is carried out in order, and each step sees the effects of those before it.
type Sequence []Intent

// All returns the intents as one.
func All(intents ...Intent) Intent { return Sequence(intents) }

// Notice says something in the chat.
func Notice(text string) Intent { return Say(view.Notice(text)) }

// BurpTopic is the topic of the notices about the connection to Burp.
const BurpTopic = "Burp"

// NoticeOn is Notice for a state that changes. It takes the place of the last notice on that topic, if that is still at the end.
func NoticeOn(topic, text string) Intent {
	line := view.Notice(text)
	line.Topic = topic
	return Say(line)
}

// Fail reports an error in the chat. It returns nil if err is nil.
func Fail(err error) Intent {
	if err == nil {
		return nil
	}
	return Say(view.Failure(err))
}

// Intents that start work. Update must not block, so whatever reads a file, the store or the network is one of these.
type (
	// Run runs in the background, and the intent that it returns is then carried out.
	Run func() Intent
	// Go starts at once, and belay waits for it before it closes the store. It must end with the screen's context.
	Go func()
	// InOrder is Run for writes: it starts when the InOrder jobs before it have ended, and it finishes even if belay quits.
	InOrder func(context.Context) Intent
	// HoldMessages sets State.Changing until a ReleaseMessages, so that no message overtakes a change of backend,
	// profile or chat, or a value that is being hidden.
	HoldMessages struct{}
	// ReleaseMessages ends one HoldMessages.
	ReleaseMessages struct{}
)

// Intents about the frame and the terminal.
type (
	// Focus gives the keys to a scene.
	Focus SceneID
	// OpenView goes to one of the views in the bar, as its digit does.
	OpenView SceneID
	// ToggleHelp opens or closes the help.
	ToggleHelp struct{}
	// Flash replaces the footer until the next key.
	Flash string
	// Ring rings the terminal's bell.
	Ring struct{}
	// TurnEnded says that a turn which began at that time has ended by itself, and no other follows.
	TurnEnded struct{ Started time.Time }
	// Copy sends a text to the clipboard. What names it for the tester.
	Copy struct{ What, Text string }
	// CopyRequests sends the requests of exchanges to the clipboard, as curl commands or as their bytes.
	CopyRequests struct {
		IDs    []int64
		AsCurl bool
	}
	// EditText opens a text in the tester's own editor. Done is called as by Then.
	EditText struct {
		Text, FileName string
		Done           func(text string, err error) Intent
	}
	// SetStatus shows a status that a command has just changed, and has it read again.
	SetStatus agent.Status
	// ServerChanged passes on the state of belay's MCP server.
	ServerChanged events.ServerStatus
	// TrafficChanged says that the store may hold other exchanges.
	TrafficChanged struct{}
	// FindingsChanged says that the store may hold other findings.
	FindingsChanged struct{}
	// AccessTested says that an access test which the tester typed has ended.
	AccessTested struct{}
	// Quit ends belay.
	Quit struct{}
)

// Intents that open another screen, or act on it.
type (
	// OpenExchange shows an exchange.
	OpenExchange struct {
		ID         int64
		Search     string // the text to open it at, if any
		AtResponse bool
	}
	// FilterHistory lists the exchanges that this filter selects.
	FilterHistory string
	// OpenFindings lists the findings.
	OpenFindings struct{}
	// OpenFinding shows the finding with this id.
	OpenFinding int64
	// OpenPrompts lets the tester choose a saved prompt for these exchanges.
	OpenPrompts []int64
	// OpenPreview shows what the draft would send.
	OpenPreview struct{}
	// OpenSent shows the requests that a chat or a model scan has sent.
	OpenSent struct{ Log SentLog }
	// OpenPage shows a page of text, which Draw makes in the background.
	OpenPage struct {
		Draw  func() []pager.Block
		AtEnd bool
	}
)

// A SentLog keeps the requests that have gone to a model.
type SentLog interface{ Sent() []events.Outgoing }

// Intents for the chat.
type (
	// Say adds one of belay's own lines to the chat. Such lines are only drawn: no model gets them.
	Say view.Line
	// Decided tells the chat how the tester has answered its card.
	Decided events.Decided
	// Send sends a message, or has it wait for the running reply.
	Send struct {
		Message   editor.Editor
		FromDraft bool // the tester wrote it, and it is no saved prompt
	}
	// SendPrompt sends a saved prompt about some exchanges.
	SendPrompt struct {
		Name string
		IDs  []int64
	}
	// CheckExchange plans the active checks of the exchange with this id.
	CheckExchange int64
	// VisitEndpoint puts a request for an endpoint of the map on a card.
	VisitEndpoint sitemap.Key
	// SettleLead plans the one active check that would settle a lead.
	SettleLead struct {
		Exchange int64
		Words    []string // as after /check ID
	}
	// RetestFinding plans the retest of the finding with this id.
	RetestFinding int64
	// TakeBack moves the last waiting message to the draft.
	TakeBack struct{}
	// NewChat starts another chat, and keeps the open one.
	NewChat struct{}
	// ClearChat deletes the open chat, and starts another.
	ClearChat struct{}
	// OpenChat switches to the saved chat with this id.
	OpenChat int64
	// LeaveChat stops the open chat's turn, which denies its card, saves the draft, and lets other belays have the chat.
	LeaveChat struct{}
	// EnterChat follows LeaveChat.
	EnterChat struct {
		Chat    *agent.Chat
		Draft   string
		IsNew   bool
		Cleared bool // the chat before it was deleted, and a message that came back from that one is still wanted
	}
	// ChatsChanged says that a saved chat is being renamed or deleted by an InOrder job.
	ChatsChanged struct{}
)

// Intents for the composer.
type (
	// Submit answers the card if the draft is its letter. Otherwise it runs the draft as a command, or sends it.
	Submit struct{}
	// RunCommand runs a slash command.
	RunCommand string
	// TypeInDraft passes a key on to the composer.
	TypeInDraft tea.KeyMsg
	// PasteInDraft passes a paste on to the composer.
	PasteInDraft string
	// ClearDraft empties the draft.
	ClearDraft struct{}
	// Attach adds mentions to the draft: of a finding unless that is 0, and of exchanges.
	Attach struct {
		Finding   int64
		Exchanges []int64
	}
	// SentFromBurp attaches exchanges. Unlike Attach it follows no key, so it must not disturb what is being typed.
	SentFromBurp []int64
	// ReturnMessage puts a message that failed, or that waited in vain, back into the draft.
	ReturnMessage struct{ Message editor.Editor }
	// DropReturned takes this returned message out of the draft, since it is being sent again.
	DropReturned string
	// Remember lets ↑ recall these messages, of which the oldest comes first.
	Remember []string
	// ForgetInput empties what ↑ recalls, since that may come from a chat that is deleted.
	ForgetInput struct{}
)

// Intents about cards.
type (
	// ShowCard queues the card of a turn.
	ShowCard struct{ Card *events.Card }
	// Ask shows a command's question. If the tester agrees, Approved is carried out.
	Ask struct {
		Card     *events.Card
		Approved Intent
	}
	// CloseOwnCard takes away the card of the chat or of a command, without answering it.
	CloseOwnCard struct{}
	// GoToCard asks for the focus to move to the card.
	GoToCard struct{}
	// ScrollCard scrolls the card down by this many lines, or up if it is negative.
	ScrollCard int
	// CardGone returns the focus from the card to the composer, so that no letter that was meant for it answers the next.
	CardGone struct{}
)

func (Sequence) isIntent()        {}
func (Run) isIntent()             {}
func (Go) isIntent()              {}
func (InOrder) isIntent()         {}
func (Action) isIntent()          {}
func (HoldMessages) isIntent()    {}
func (ReleaseMessages) isIntent() {}
func (Focus) isIntent()           {}
func (OpenView) isIntent()        {}
func (ToggleHelp) isIntent()      {}
func (Flash) isIntent()           {}
func (TurnEnded) isIntent()       {}
func (Ring) isIntent()            {}
func (Copy) isIntent()            {}
func (CopyRequests) isIntent()    {}
func (EditText) isIntent()        {}
func (SetStatus) isIntent()       {}
func (ServerChanged) isIntent()   {}
func (TrafficChanged) isIntent()  {}
func (FindingsChanged) isIntent() {}
func (AccessTested) isIntent()    {}
func (Quit) isIntent()            {}
func (OpenExchange) isIntent()    {}
func (FilterHistory) isIntent()   {}
func (OpenFindings) isIntent()    {}
func (OpenFinding) isIntent()     {}
func (OpenPrompts) isIntent()     {}
func (OpenPreview) isIntent()     {}
func (OpenSent) isIntent()        {}
func (OpenPage) isIntent()        {}
func (Say) isIntent()             {}
func (Decided) isIntent()         {}
func (Send) isIntent()            {}
func (SendPrompt) isIntent()      {}
func (CheckExchange) isIntent()   {}
func (VisitEndpoint) isIntent()   {}
func (SettleLead) isIntent()      {}
func (RetestFinding) isIntent()   {}
func (TakeBack) isIntent()        {}
func (NewChat) isIntent()         {}
func (ClearChat) isIntent()       {}
func (OpenChat) isIntent()        {}
func (LeaveChat) isIntent()       {}
func (EnterChat) isIntent()       {}
func (ChatsChanged) isIntent()    {}
func (Submit) isIntent()          {}
func (RunCommand) isIntent()      {}
func (TypeInDraft) isIntent()     {}
func (PasteInDraft) isIntent()    {}
func (ClearDraft) isIntent()      {}
func (Attach) isIntent()          {}
func (SentFromBurp) isIntent()    {}
func (ReturnMessage) isIntent()   {}
func (DropReturned) isIntent()    {}
func (Remember) isIntent()        {}
func (ForgetInput) isIntent()     {}
func (ShowCard) isIntent()        {}
func (Ask) isIntent()             {}
func (CloseOwnCard) isIntent()    {}
func (GoToCard) isIntent()        {}
func (ScrollCard) isIntent()      {}
func (CardGone) isIntent()        {}

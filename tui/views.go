package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
)

// focus says which scene gets the keys.
type focus int

// The help lists the scenes in this order.
const (
	onComposer focus = iota
	onOffer
	onCard
	onNote
	onPicker
	onPicked
	onChats
	onChatFilter
	onChatTitle
	onChatDelete
	onHistory
	onFilter
	onDetail
	onSeek
	onFindings
	onSift
	onFinding
	onPrompts
	onPreview
	onHide
	onSent
	onPage
	onHelp
	sceneCount
)

// A scene is a part of the screen that can have the keys.
type scene struct {
	title  string // in the help
	keys   func() []binding
	shared topic                                           // keys that other scenes have too
	typed  func(*model, tea.KeyMsg) tea.Cmd                // takes the keys that no binding has
	draw   func(m *model, width, height int) []screen.Text // nil for the chat
	beside bool                                            // in a wide pane it stands beside the chat
}

func sceneOf(f focus) scene {
	inChat, onRows := topic{"In the chat", chatKeys}, topic{"On a row or an open exchange", exchangeKeys}
	verdicts := topic{"On a finding, listed or open", verdictKeys}
	return [sceneCount]scene{
		onComposer:   {title: "Writing", keys: composerKeys, shared: inChat, typed: (*model).typeInDraft},
		onOffer:      {title: "While completions are offered", keys: offerKeys, typed: (*model).typePastOffer},
		onCard:       {title: "Cards", keys: cardKeys, shared: inChat, typed: (*model).typeOnCard},
		onNote:       {title: "A reason for a denial", keys: noteKeys, typed: (*model).typeInNote},
		onPicker:     {title: "Picking from the chat", keys: pickerKeys, draw: (*model).drawPicker, beside: true},
		onPicked:     {title: "A picked text", keys: pickedKeys, draw: (*model).drawSheet},
		onChats:      {title: "The list of chats", keys: chatListKeys, draw: (*model).drawChats, beside: true},
		onChatFilter: {title: "Filtering the chats", keys: chatFilterKeys, typed: (*model).typeInChatFilter, draw: (*model).drawChats, beside: true},
		onChatTitle:  {title: "Renaming a chat", keys: chatTitleKeys, typed: (*model).typeInChatTitle, draw: (*model).drawChats, beside: true},
		onChatDelete: {title: "Deleting a chat", keys: chatDeleteKeys, draw: (*model).drawChats, beside: true},
		onHistory:    {title: "History", keys: historyKeys, shared: onRows, draw: (*model).drawHistory, beside: true},
		onFilter:     {title: "The history's filter", keys: filterKeys, typed: (*model).typeInFilter, draw: (*model).drawHistory, beside: true},
		onDetail:     {title: "An exchange", keys: detailKeys, shared: onRows, draw: (*model).drawDetail, beside: true},
		onSeek:       {title: "Searching an exchange", keys: seekKeys, typed: (*model).typeInSeek, draw: (*model).drawDetail, beside: true},
		onFindings:   {title: "Findings", keys: findingListKeys, shared: verdicts, draw: (*model).drawFindings, beside: true},
		onSift:       {title: "Filtering the findings", keys: findingFilterKeys, typed: (*model).typeInFindingFilter, draw: (*model).drawFindings, beside: true},
		onFinding:    {title: "An open finding", keys: findingKeys, shared: verdicts, draw: (*model).drawFinding, beside: true},
		onPrompts:    {title: "The list of prompts", keys: promptListKeys, draw: (*model).drawPrompts, beside: true},
		onPreview:    {title: "The preview", keys: previewKeys, draw: (*model).drawSheet},
		onHide:       {title: "Hiding a value", keys: hideKeys, typed: (*model).typeHidden, draw: (*model).drawSheet},
		onSent:       {title: "/sent", keys: sentKeys, draw: (*model).drawSheet},
		onPage:       {title: "Other pages", keys: sheetKeys, draw: (*model).drawSheet},
		onHelp:       {title: "The help", keys: helpKeys, draw: (*model).drawHelp},
	}[f]
}

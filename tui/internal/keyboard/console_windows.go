package keyboard

import tea "github.com/charmbracelet/bubbletea"

// NewProgram is tea.NewProgram for a model that takes its input as Bursts.
func NewProgram(model tea.Model, options ...tea.ProgramOption) *tea.Program {
	var input console
	program := tea.NewProgram(model, append(options, tea.WithFilter(input.filter))...)
	input.send = program.Send
	return program
}

// CanSuspend is false, since Windows has no job control.
func CanSuspend() bool { return false }

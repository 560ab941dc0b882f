"""Records tool calls from the outputs that the model saw. Older rollouts have nothing else."""

import msgspec

from ....core.model.decoding import decode
from ...base.tools import ToolCall
from ..outputs import Output, output_of
from ..tools import STDIN_TOOL, record_result
from . import call_records
from .call_records import AnyLog, OutputPart
from .code_mode import CodeMode, OpenScript
from .plans import plan_in
from .records import Line
from .script_output import blocks_in, did_not_compile, results_of, without_wrapping
from .script_strings import with_strings_listed

_MAX_PROCESSES = 16
_MAX_OUTPUT_PARTS = 8
_MAX_SCRIPT_OUTPUTS = 32
_MAX_FINISHED = 4


class Calls(msgspec.Struct, omit_defaults=True):
    """The calls in progress. Each output is joined to its call, unless an item reported that.

    A call and its outputs stay held for as long as the process that they report on runs.
    """

    cwd: str | None = None
    has_items: bool = False
    """Whether the rollout reports every finished command as an item."""
    code_mode: CodeMode = msgspec.field(default_factory=CodeMode)
    processes: dict[str, list[OutputPart]] = {}
    """The parts of each running command's output. The first is from the call that started it."""
    finished: list[str] = []
    """The last few commands whose output came before the event that ends them, if one comes."""

    def on_call(self, log: AnyLog, line: Line) -> None:
        call = call_records.call_in(line)
        log.hold(call.id, line)
        log.out.called(call)
        if call_records.is_script(call):
            self.code_mode.begin(call.id, call_records.script_of(call))
            if plan := plan_in(call_records.source_of(call)):
                log.out.todos(call.id, plan)

    def on_output(self, log: AnyLog, line: Line) -> None:
        _, payload = line.unwrapped()
        call_id = str(payload.call_id)
        if call_id not in log.held:
            return
        call, given = call_records.call_in(log.held[call_id]), decode(payload.output)
        output = output_of(given)
        script_id = self.code_mode.resumed_by(call) if call.name == "wait" else call_id
        if script_id and script_id in self.code_mode.scripts and script_id in log.held:
            self._script_output(log, line, call, script_id, output, blocks_in(given))
        # An event that gave the exit code knows more than an output that gives none.
        elif not log.release(f"{call_id} end") or output.exit_code is not None:
            log.hold(f"{call_id} 0", line)
            if call.kind == "patch" and output.exit_code is None:
                output = output._replace(failed=not output.text.startswith(("Success", "Done")))
            elif call.kind == "command" and output.exit_code is None:
                # A command that was aborted neither succeeded nor failed.
                output = output._replace(failed=False)
            record_result(log.out, call, output, self.cwd)
            self._follow_process(log, call, output, OutputPart(call_id))
            if call.kind == "command" and output.text and output.exit_code is not None:
                self._hold_finished(log, call_id, line)
        self._release_unless_needed(log, call_id)

    def on_command_end(self, log: AnyLog, line: Line, call: ToolCall) -> str:
        """Note an event that ends a command, and return the output that the command had so far.

        If the command has a row already, `call` is given that row's id and tool name.
        """
        if call_record := log.held.get(call.id):
            call.name = call.name if self.has_items else call_records.call_in(call_record).name
        elif call.name != "user_shell":
            call.id = self.code_mode.on_command_event(call.command or "") or call.id
        for process, parts in self.processes.items():
            if call_records.row_id_of(parts[0]) == call.id:
                return self._end_process(log, process)
        if self.has_items:
            log.release(call.id)
        elif call_record:
            log.hold(f"{call.id} end", line)
        finished = log.release(f"{call.id} finished")
        return call_records.output_in(finished).text if finished else ""

    def _hold_finished(self, log: AnyLog, call_id: str, line: Line) -> None:
        """Hold a command's output, since a late event replaces its row and may have no output."""
        log.hold(f"{call_id} finished", line)
        self.finished.append(call_id)
        if len(self.finished) > _MAX_FINISHED:
            log.release(f"{self.finished.pop(0)} finished")

    def on_other_end(self, log: AnyLog, call_id: str) -> None:
        """Note an event that ends a call of any other tool."""
        if not (call_record := log.held.get(call_id)):
            self.code_mode.on_other_event()
        elif self.has_items or call_records.call_in(call_record).kind != "command":
            log.release(call_id)

    def _script_output(
        self,
        log: AnyLog,
        line: Line,
        call: ToolCall,
        script_id: str,
        output: Output,
        blocks: list[str],
    ) -> None:
        """Take the output of a script, or of the `wait` call that resumed it."""
        state = self.code_mode.scripts[script_id]
        if blocks:
            log.hold(f"{script_id} {min(state.outputs, _MAX_SCRIPT_OUTPUTS)}", line)
            state.outputs += 1
        # A script that has yielded is recorded at once, unless items will report its commands.
        if not output.process or not (self.has_items or state.recorded):
            self._record_steps(log, script_id, state, output)
        state.cell = output.process
        if not output.process:
            del self.code_mode.scripts[script_id]
            self._release_unless_needed(log, script_id)
        if call_records.is_script(call):
            call.arguments = {}
        if not output.failed and state.only_repeats_items(list(map(without_wrapping, blocks))):
            output = output._replace(text="")
        record_result(log.out, call, output)

    def _record_steps(self, log: AnyLog, script_id: str, state: OpenScript, whole: Output) -> None:
        """Record the commands that no event has reported."""
        call = call_records.call_in(log.held[script_id])
        script = call_records.script_of(call)
        printed = call_records.printed_by(log, script_id)
        results = results_of(script.steps, call_records.source_of(call), printed)
        for index, (step, result) in enumerate(zip(script.steps, results, strict=True)):
            if result is None or not self._is_unreported(step, result, state, whole):
                continue
            # A refusal after a yield must not leave a second row beside the command's.
            result = (
                result._replace(refused=False, failed=True)
                if state.recorded and result.refused
                else result
            )
            if step.command or step.kind == "patch":
                record_result(log.out, step, result, self.cwd)
            if not whole.process:
                self._follow_process(log, step, result, OutputPart(script_id, index))
                if step.id in state.unreported and result.exit_code is None and not result.refused:
                    self.code_mode.expect_event(step)
        was_refused = bool(results) and all(not result or result.refused for result in results)
        # Where items report commands, a script with no call of the shell in sight ran none.
        is_reported = state.has_command_events or (self.has_items and not script.steps)
        needs_source_row = script.sends_computed_text or (script.is_computed and not is_reported)
        if needs_source_row and not (was_refused or did_not_compile(printed)):
            text = with_strings_listed(
                call_records.source_of(call), [s.command for s in script.steps]
            )
            source = ToolCall(script_id, call.name, "command", {}, command=text)
            log.out.finished(source, "\n".join(printed), failed=whole.failed)
        state.recorded = True

    def _is_unreported(
        self, step: ToolCall, result: Output, state: OpenScript, whole: Output
    ) -> bool:
        """Return whether a script's step needs a row, because no event gives it one."""
        if step.name == STDIN_TOOL:
            return True
        if step.kind == "patch":
            is_done = not (whole.process or whole.failed) and result.text.startswith(
                ("{}", "Success")
            )
            return is_done and not (self.has_items or state.has_other_events)
        if step.id not in state.unreported:
            return False
        if result.process or result.refused:
            return True
        # Where events report commands, one without an event was skipped, or is reported later.
        is_over = whole.failed or result.exit_code is not None
        return not state.has_command_events and not (self.has_items and is_over)

    def _follow_process(
        self, log: AnyLog, call: ToolCall, output: Output, part: OutputPart
    ) -> None:
        """Keep track of a command that outlives its call, and complete its row when it exits."""
        if call.name != STDIN_TOOL:
            if call.kind == "command" and output.process:
                self._end_process(log, output.process)
                self.processes[output.process] = [part]
                if len(self.processes) > _MAX_PROCESSES:
                    self._end_process(log, next(iter(self.processes)))
            return
        process = str(call.arguments.get("session_id"))
        if not (parts := self.processes.get(process)):
            return
        if output.exit_code is not None:
            started = call_records.step_and_output(log, parts[0])
            whole = Output(self._end_process(log, process) + output.text, output.exit_code)
            if started:
                record_result(log.out, started[0], whole, self.cwd)
        elif output.text and not output.refused:
            parts.append(part)
            if len(parts) > _MAX_OUTPUT_PARTS:
                self._release_unless_needed(log, parts.pop(1).call_id)

    def _end_process(self, log: AnyLog, process: str) -> str:
        """Stop following a process, and return its output so far."""
        parts = self.processes.pop(process, [])
        found = [call_records.step_and_output(log, part) for part in parts]
        for part in parts:
            self._release_unless_needed(log, part.call_id)
        return "".join(output.text for _, output in filter(None, found))

    def _release_unless_needed(self, log: AnyLog, call_id: str) -> None:
        """Release a call and its outputs, unless an open script or a running process needs them."""
        if call_id in self.code_mode.scripts or any(
            part.call_id == call_id for parts in self.processes.values() for part in parts
        ):
            return
        log.release(call_id)
        number = 0
        while log.release(f"{call_id} {number}"):
            number += 1

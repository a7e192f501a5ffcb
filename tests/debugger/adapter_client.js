// Drives the debug adapter as an editor does: node adapter_client.js MEMREEL TRACE SOURCE, for programs/values.c.
"use strict";
const assert = require("node:assert/strict");
const {spawn} = require("node:child_process");
const fs = require("node:fs");
const {DebugClient} = require("@vscode/debugadapter-testsupport");

const [memreel, trace, path] = process.argv.slice(2);
const lineOf = (text) => fs.readFileSync(path, "utf8").split("\n").findIndex((line) => line.includes(text)) + 1;
const threadId = 1;

async function main() {
  const adapter = spawn(memreel, ["debug", "--dap"], {stdio: ["pipe", "pipe", "inherit"]});
  const client = new DebugClient("", "", "memreel");
  client.defaultTimeout = 60000;
  client.connect(adapter.stdout, adapter.stdin);
  const output = {stdout: "", console: ""};
  client.on("output", (event) => (output[event.body.category] += event.body.output));

  async function stopsAfter(request, reason) {
    const [stopped] = await Promise.all([client.waitForEvent("stopped"), request()]);
    assert.equal(stopped.body.reason, reason);
    return (await client.stackTraceRequest({threadId})).body.stackFrames;
  }
  const valueOf = async (expression, frame) => (await client.evaluateRequest({expression, frameId: frame.id})).body;
  const listed = async (variablesReference) => (await client.variablesRequest({variablesReference})).body.variables;

  assert.ok((await client.initializeRequest()).body.supportsStepBack);
  await assert.rejects(client.launchRequest({trace: `${trace}.missing`}), /missing/);
  await Promise.all([client.waitForEvent("initialized"), client.launchRequest({trace})]);
  const set = await client.setBreakpointsRequest({source: {path}, breakpoints: [
    {line: lineOf("// each pass"), condition: "index >= 4"},
    {line: lineOf("// in scaled"), logMessage: "scaling {value} by {factor}"},
    {line: 900}]});
  assert.deepEqual(set.body.breakpoints.map((each) => each.verified), [true, true, false]);
  await client.setFunctionBreakpointsRequest({breakpoints: [{name: "fail"}]});

  let frames = await stopsAfter(() => client.configurationDoneRequest(), "breakpoint");
  assert.deepEqual([frames[0].name, frames[0].line, frames[0].source.path], ["sumUpTo", lineOf("// each pass"), path]);
  assert.equal((await valueOf("index", frames[0])).result, "4");
  assert.deepEqual((await client.threadsRequest()).body.threads.map((thread) => thread.id), [threadId]);
  assert.notEqual((await stopsAfter(() => client.nextRequest({threadId}), "step"))[0].line, frames[0].line);
  assert.equal((await stopsAfter(() => client.stepBackRequest({threadId}), "step"))[0].line, frames[0].line);
  await stopsAfter(() => client.continueRequest({threadId}), "breakpoint");
  assert.equal((await stopsAfter(() => client.stepOutRequest({threadId}), "step"))[0].name, "main");

  frames = await stopsAfter(() => client.continueRequest({threadId}), "function breakpoint");
  assert.match(output.stdout, /^sum=\d+\n$/);
  assert.match(output.console, /scaling 3 by 7\n/);
  frames = await stopsAfter(() => client.continueRequest({threadId}), "exception");
  assert.deepEqual(frames.map((frame) => frame.name), ["fail", "check", "main"]);
  const scopes = (await client.scopesRequest({frameId: frames[0].id})).body.scopes;
  const [which, code] = await listed(scopes.find((scope) => scope.name === "Arguments").variablesReference);
  assert.deepEqual([code.name, code.value, code.type], ["code", "27", "int"]);
  assert.equal((await listed(which.variablesReference))[0].value, "27");
  await assert.rejects(valueOf("code +", frames[0]), /at its end/);

  const {variablesReference} = await valueOf("(struct Pair *)all", frames[0]);
  const {dataId} = (await client.dataBreakpointInfoRequest({variablesReference, name: "right"})).body;
  await client.setDataBreakpointsRequest({breakpoints: [{dataId}]});
  await client.setFunctionBreakpointsRequest({breakpoints: []});
  await client.setBreakpointsRequest({source: {path}, breakpoints: []});
  frames = await stopsAfter(() => client.reverseContinueRequest({threadId}), "data breakpoint");
  assert.equal(frames[0].line, lineOf("// sets right"));
  await stopsAfter(() => client.reverseContinueRequest({threadId}), "entry");
  assert.equal((await stopsAfter(() => client.stepInRequest({threadId}), "step"))[0].name, "make");
  await client.disconnectRequest();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});

// One core with its own memory, its float unit and the user's instructions.
//
// The top four bits of an address say what it is:
//
//   0       the shared memory, cached. The guard at its start cannot be used, nor code written
//   1       the core's own memory, cached
//   8       the shared memory, uncached
//   9 - E   the same word, for a load that does the atomic operation of that number less 8
//   F       the core's registers
//
// The core ignores bus errors, so any other access raises its timer interrupt.
`include "parameters.svh"

module tile #(
    parameter WORD_BITS = $clog2(`MEMORY_BYTES / 4)
) (
    input  logic                 clk,
    input  logic                 reset,
    input  logic                 paused,
    input  logic [          7:0] number,
    input  logic [         63:0] cycles,
    output logic                 memory_read,
    output logic                 memory_write,
    output logic [WORD_BITS-1:0] memory_word,
    output logic [         31:0] memory_data,
    output logic [          3:0] memory_strobe,
    output logic [         31:0] memory_expected,
    output logic [          2:0] memory_atomic,
    input  logic                 memory_granted,
    input  logic                 memory_answered,
    input  logic [         31:0] memory_result,
    output logic                 at_barrier,
    input  logic                 all_at_barrier,
    output logic                 at_doorbell,
    input  logic                 doorbell,
    output logic [          2:0] report_kind,
    output logic [         31:0] report_value
);
  /* verilator no_inline_module */
  localparam OWN_WORD_BITS = $clog2(`CORE_MEMORY_BYTES / 4);

  logic fetch_request, data_request, data_write, acknowledge, fetching, strayed;
  logic [29:0] fetch_word, data_word;
  logic [31:0] stored, loaded;
  logic command_valid, command_ready, response_valid, response_ready;
  logic [9:0] operation;
  logic [31:0] a, b, response;

  VexRiscv core (
      .clk, .reset, .externalResetVector(`CODE_START),
      .timerInterrupt(strayed), .softwareInterrupt(1'b0), .externalInterruptArray(32'b0),
      .CfuPlugin_bus_cmd_valid(command_valid), .CfuPlugin_bus_cmd_ready(command_ready),
      .CfuPlugin_bus_cmd_payload_function_id(operation),
      .CfuPlugin_bus_cmd_payload_inputs_0(a), .CfuPlugin_bus_cmd_payload_inputs_1(b),
      .CfuPlugin_bus_rsp_valid(response_valid), .CfuPlugin_bus_rsp_ready(response_ready),
      .CfuPlugin_bus_rsp_payload_outputs_0(response),
      .iBusWishbone_STB(fetch_request), .iBusWishbone_ADR(fetch_word),
      .iBusWishbone_ACK(acknowledge && fetching), .iBusWishbone_DAT_MISO(loaded), .iBusWishbone_ERR(1'b0),
      .iBusWishbone_CYC(), .iBusWishbone_WE(), .iBusWishbone_DAT_MOSI(), .iBusWishbone_SEL(),
      .iBusWishbone_CTI(), .iBusWishbone_BTE(),
      .dBusWishbone_STB(data_request), .dBusWishbone_ADR(data_word), .dBusWishbone_WE(data_write),
      .dBusWishbone_DAT_MOSI(stored), .dBusWishbone_SEL(memory_strobe),
      .dBusWishbone_ACK(acknowledge && !fetching), .dBusWishbone_DAT_MISO(loaded), .dBusWishbone_ERR(1'b0),
      .dBusWishbone_CYC(), .dBusWishbone_CTI(), .dBusWishbone_BTE()
  );

  custom_port custom_port (
      .clk, .reset, .command_valid, .command_ready, .operation, .a, .b, .response_valid, .response_ready, .response
  );

  // The two buses share one port. A cached read is a line of eight words, which are asked for ahead of the core.
  logic reading, was_fetching, answering, answers_own;
  logic [3:0] asked;
  logic [31:0] own_result, register_result, operand, stray_address;

  assign fetching = reading ? was_fetching : !data_request;
  wire [29:0] word = fetching ? fetch_word : data_word;
  wire [3:0] space = word[29:26];
  wire [31:0] offset = {4'b0, word[25:0], 2'b00};
  wire write = !fetching && data_write;
  wire is_line = fetching || !write && !space[3];
  wire asks = (fetching ? fetch_request : data_request) && (is_line ? !asked[3] : !reading) && !paused && !reset;
  wire [25:0] asked_word = is_line ? {word[25:3], asked[2:0]} : word[25:0];

  wire is_code = offset >= `CODE_START && offset < `QUEUE_START;
  logic is_shared;
  always_comb
    if (fetching) is_shared = space == 0 && is_code;
    else if (space == 0) is_shared = offset >= `GUARD_BYTES && (offset < `CODE_START || is_code && !write);
    else if (space == 8) is_shared = offset < `MEMORY_BYTES && !(is_code && write);
    else is_shared = space > 8 && space < 15 && !write && offset < `CODE_START;
  wire is_own = !fetching && space == 1 && offset < `CORE_MEMORY_BYTES;
  wire is_register = !fetching && space == 15 && offset < 64;
  wire [5:0] register = offset[5:0];

  assign memory_read = asks && is_shared && !write;
  assign memory_write = asks && is_shared && write;
  assign memory_word = asked_word[WORD_BITS-1:0];
  assign memory_data = write ? stored : operand;
  assign memory_atomic = space[3] ? space[2:0] : 3'b0;

  assign at_barrier = asks && is_register && register == `CORE_BARRIER;
  assign at_doorbell = asks && is_register && register == `CORE_DOORBELL;
  wire granted = asks && (is_shared ? memory_granted : at_barrier ? all_at_barrier : !at_doorbell || doorbell);

  assign acknowledge = answering || granted && write;
  // A fetch from anywhere but code gives zeros, an illegal instruction, since it may be only a guess.
  assign loaded = memory_answered ? memory_result : answers_own ? own_result : register_result;

  // A core never reads a word in the cycle in which it writes one.
  (* no_rw_check *) logic [31:0] own_memory[`CORE_MEMORY_BYTES / 4];
  always_ff @(posedge clk) begin
    own_result <= own_memory[asked_word[OWN_WORD_BITS-1:0]];
    for (int lane = 0; lane < 4; lane++)
      if (asks && is_own && write && memory_strobe[lane])
        own_memory[asked_word[OWN_WORD_BITS-1:0]][lane*8+:8] <= stored[lane*8+:8];
  end

  always_ff @(posedge clk) begin
    answering <= granted && !write;
    answers_own <= is_own;
    if (granted && !write) {reading, was_fetching, asked} <= {1'b1, fetching, asked + 1'b1};
    if (answering && (!is_line || word[2:0] == 7)) {reading, asked} <= 0;

    {register_result, report_kind, report_value} <= 0;
    if (asks && is_register && !write)
      case (register)
        `CORE_NUMBER: register_result <= {24'b0, number};
        `CORE_CYCLES: register_result <= cycles[31:0];
        `CORE_CYCLES + 4: register_result <= cycles[63:32];
        `CORE_STRAY_ADDRESS: register_result <= stray_address | {31'b0, strayed};
        default: ;
      endcase
    if (asks && is_register && write) begin
      if (register == `CORE_OPERAND) operand <= stored;
      if (register == `CORE_EXPECTED) memory_expected <= stored;
      if (register >= `CORE_REPORTS) {report_kind, report_value} <= {register[4:2], stored};
    end
    if (asks && !fetching && !is_shared && !is_own && !is_register && !strayed)
      {strayed, stray_address} <= {1'b1, word, 2'b00};

    if (reset) {reading, answering, asked, strayed, stray_address} <= 0;
  end
endmodule

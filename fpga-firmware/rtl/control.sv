// What a host sees: AlmaIF's registers, then from MEMORY_START on the shared memory.
`include "parameters.svh"

module control #(
    parameter CORES = `CORES,
    parameter WORD_BITS = $clog2(`MEMORY_BYTES / 4)
) (
    input  logic                 clk,
    input  logic                 reset,
    output logic                 irq,
    input  logic                 axi_request,
    input  logic                 axi_write,
    input  logic [         31:0] axi_address,
    input  logic [         31:0] axi_data,
    input  logic [          3:0] axi_strobe,
    output logic                 axi_done,
    input  logic                 serial_request,
    input  logic                 serial_write,
    input  logic [         31:0] serial_address,
    input  logic [         31:0] serial_data,
    output logic                 serial_done,
    output logic [         31:0] result,
    output logic                 memory_read,
    output logic                 memory_write,
    output logic [WORD_BITS-1:0] memory_word,
    output logic [         31:0] memory_data,
    output logic [          3:0] memory_strobe,
    input  logic                 memory_granted,
    input  logic                 memory_answered,
    input  logic [         31:0] memory_result,
    output logic                 core_reset,
    output logic                 paused,
    output logic [         63:0] cycles,
    // The host has written to the queue's header since the first core last asked.
    output logic                 doorbell,
    input  logic                 at_doorbell,
    input  logic [  CORES*3-1:0] report_kinds,
    input  logic [ CORES*32-1:0] report_values
);
  // Higher bits chose this device on its bus.
  localparam WINDOW_BITS = $clog2(`MEMORY_START + `MEMORY_BYTES);
  localparam [63:0] DESIGN_ID = `DESIGN_ID;

  // The access in hand.
  logic taken, from_serial, write, awaits_memory;
  logic [31:0] address;

  wire [31:0] in_memory = address - `MEMORY_START;
  wire is_memory = in_memory < `MEMORY_BYTES;
  wire done = taken && (!is_memory || (write ? memory_granted : memory_answered));
  wire sets_register = taken && write && !is_memory;

  assign memory_word = in_memory[2+:WORD_BITS];
  assign memory_read = taken && is_memory && !write && !awaits_memory;
  assign memory_write = taken && is_memory && write;
  assign axi_done = done && !from_serial;
  assign serial_done = done && from_serial;

  always_ff @(posedge clk) begin
    awaits_memory <= memory_read && memory_granted;
    taken <= taken ? !done : axi_request || serial_request;
    if (!taken) begin
      from_serial <= !axi_request;
      write <= axi_request ? axi_write : serial_write;
      address <= (axi_request ? axi_address : serial_address) & ((32'b1 << WINDOW_BITS) - 32'd4);
      memory_data <= axi_request ? axi_data : serial_data;
      memory_strobe <= axi_request ? axi_strobe : 4'hf;
    end
    if (reset) taken <= 0;
  end

  logic interrupts_on, interrupt_pending;
  logic [31:0] session, fault_cause, fault_pc, fault_address;

  always_comb
    if (is_memory) result = memory_result;
    else
      case (address)
        `REGISTER_STATUS: result = {29'b0, core_reset, paused, core_reset || paused};
        `REGISTER_CYCLES: result = cycles[31:0];
        `REGISTER_CYCLES + 4: result = cycles[63:32];
        `REGISTER_VERSION: result = `ALMAIF_VERSION;
        // To a plain AlmaIF driver the cores are one, as they share one queue.
        `REGISTER_QUEUES: result = 1;
        `REGISTER_CONTROL_BYTES: result = 1024;
        `REGISTER_CODE_BYTES: result = `CODE_BYTES;
        `REGISTER_CODE_START: result = `MEMORY_START + `CODE_START;
        `REGISTER_QUEUE_BYTES: result = `QUEUE_BYTES;
        `REGISTER_QUEUE_START: result = `MEMORY_START + `QUEUE_START;
        `REGISTER_BUFFER_BYTES: result = `CODE_START;
        `REGISTER_BUFFER_START: result = `MEMORY_START;
        `REGISTER_POINTER_BYTES: result = 4;
        `REGISTER_EXTENSION: result = `EXTENSION_VERSION;
        `REGISTER_DESIGN_ID: result = DESIGN_ID[31:0];
        `REGISTER_DESIGN_ID + 4: result = DESIGN_ID[63:32];
        `REGISTER_CORES: result = CORES;
        `REGISTER_CORE_MEMORY_BYTES: result = `CORE_MEMORY_BYTES;
        `REGISTER_SESSION: result = session;
        `REGISTER_INTERRUPTS_ON: result = {31'b0, interrupts_on};
        `REGISTER_INTERRUPT_PENDING: result = {31'b0, interrupt_pending};
        `REGISTER_FAULT_CAUSE: result = fault_cause;
        `REGISTER_FAULT_PC: result = fault_pc;
        `REGISTER_FAULT_ADDRESS: result = fault_address;
        default: result = 0;
      endcase

  // The firmware lets one core report at a time, and the others give zeros.
  logic [2:0] report_kind;
  logic [31:0] report_value;
  always_comb begin
    {report_kind, report_value} = 0;
    for (int core = 0; core < CORES; core++) begin
      report_kind |= report_kinds[core*3+:3];
      report_value |= report_values[core*32+:32];
    end
  end

  always_ff @(posedge clk) begin
    cycles <= cycles + 1'b1;
    irq <= interrupts_on && interrupt_pending;
    if (at_doorbell && !paused) doorbell <= 0;
    if (memory_write && in_memory >> 6 == `QUEUE_START >> 6) doorbell <= 1;
    if (sets_register)
      case (address)
        `REGISTER_COMMAND:
        if (memory_data == `COMMAND_RESET) {core_reset, paused} <= 2'b10;
        else if (memory_data == `COMMAND_RUN) {core_reset, paused} <= 2'b00;
        else if (memory_data == `COMMAND_PAUSE) paused <= 1;
        `REGISTER_SESSION: session <= memory_data;
        `REGISTER_INTERRUPTS_ON: interrupts_on <= memory_data[0];
        `REGISTER_INTERRUPT_PENDING: if (memory_data[0]) interrupt_pending <= 0;
        default: ;
      endcase
    case (report_kind)
      `REPORT_FINISHED: interrupt_pending <= 1;
      `REPORT_FAULT_CAUSE: fault_cause <= report_value;
      `REPORT_FAULT_PC: fault_pc <= report_value;
      `REPORT_FAULT_ADDRESS: fault_address <= report_value;
      default: ;
    endcase
    if (core_reset) {fault_cause, fault_pc, fault_address, interrupt_pending} <= 0;
    if (reset) {core_reset, paused, doorbell, interrupts_on, session, cycles} <= {1'b1, 99'b0};
  end
endmodule

// The core's custom-0 instructions. `funct3` chooses the float unit or the user's module, and `funct7` the function.
`include "parameters.svh"

module custom_port (
    input  logic        clk,
    input  logic        reset,
    input  logic        command_valid,
    output logic        command_ready,
    // {funct7, funct3}
    input  logic [ 9:0] operation,
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic        response_valid,
    input  logic        response_ready,
    output logic [31:0] response
);
  logic pending, was_users, users_done;
  logic [31:0] float_result, users_result;

  wire start = command_valid && command_ready;
  wire is_users = operation[2:0] == `PORT_USER;

  float_unit float_unit (
      .clk, .start(start && !is_users), .operation(operation[9:3]), .a, .b, .pending, .result(float_result)
  );
  custom_instructions users (
      .clk, .reset, .start(start && is_users), .number(operation[9:3]), .a, .b, .done(users_done), .result(users_result)
  );

  assign response_valid = pending && (!was_users || users_done);
  assign response = was_users ? users_result : float_result;
  assign command_ready = !pending || response_valid && response_ready;

  always_ff @(posedge clk) begin
    if (command_ready) {pending, was_users} <= {command_valid, is_users};
    if (reset) pending <= 0;
  end
endmodule

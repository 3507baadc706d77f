// output[i] = input[i] * factor + bias, behind the registers that Vitis HLS gives an ap_ctrl_hs block.
// The upper half of the window is its RAM. The host writes whole words only.
module scaler (
    input logic ap_clk,
    input logic ap_rst_n,
    output logic irq,
    input logic [13:0] s_axi_control_AWADDR,
    input logic s_axi_control_AWVALID,
    output logic s_axi_control_AWREADY,
    input logic [31:0] s_axi_control_WDATA,
    input logic [3:0] s_axi_control_WSTRB,
    input logic s_axi_control_WVALID,
    output logic s_axi_control_WREADY,
    output logic [1:0] s_axi_control_BRESP,
    output logic s_axi_control_BVALID,
    input logic s_axi_control_BREADY,
    input logic [13:0] s_axi_control_ARADDR,
    input logic s_axi_control_ARVALID,
    output logic s_axi_control_ARREADY,
    output logic [31:0] s_axi_control_RDATA,
    output logic [1:0] s_axi_control_RRESP,
    output logic s_axi_control_RVALID,
    input logic s_axi_control_RREADY
);
    logic [31:0] ram[2048];
    logic [31:0] source, target, factor, count, index;
    logic signed [15:0] bias;
    logic ap_start, ap_done, is_busy, global_enable, enable, status;

    wire writes = s_axi_control_AWVALID && s_axi_control_WVALID && !s_axi_control_BVALID;
    wire reads = s_axi_control_ARVALID && !s_axi_control_RVALID;
    assign {s_axi_control_AWREADY, s_axi_control_WREADY, s_axi_control_ARREADY} = {writes, writes, reads};
    assign {s_axi_control_BRESP, s_axi_control_RRESP} = '0;
    assign irq = global_enable && status;

    // The block's own address of the RAM is 0x80000000.
    wire [10:0] from = source[12:2] + index[10:0], to = target[12:2] + index[10:0];

    always_ff @(posedge ap_clk) begin
        s_axi_control_BVALID <= writes || (s_axi_control_BVALID && !s_axi_control_BREADY);
        s_axi_control_RVALID <= reads || (s_axi_control_RVALID && !s_axi_control_RREADY);

        if (reads && s_axi_control_ARADDR[13]) s_axi_control_RDATA <= ram[s_axi_control_ARADDR[12:2]];
        else if (reads)
            case (s_axi_control_ARADDR)
                'h00: {s_axi_control_RDATA, ap_done} <= {29'b0, !is_busy && !ap_start, ap_done, ap_start, 1'b0};
                'h0c: s_axi_control_RDATA <= {31'b0, status};
                default: s_axi_control_RDATA <= 0;
            endcase

        if (writes && s_axi_control_AWADDR[13]) ram[s_axi_control_AWADDR[12:2]] <= s_axi_control_WDATA;
        else if (writes)
            case (s_axi_control_AWADDR)
                'h00: ap_start <= ap_start || s_axi_control_WDATA[0];
                'h04: global_enable <= s_axi_control_WDATA[0];
                'h08: enable <= s_axi_control_WDATA[0];
                'h0c: status <= status ^ s_axi_control_WDATA[0];
                'h10: source <= s_axi_control_WDATA;
                'h18: target <= s_axi_control_WDATA;
                'h20: factor <= s_axi_control_WDATA;
                'h28: bias <= s_axi_control_WDATA[15:0];
                'h30: count <= s_axi_control_WDATA;
                default: ;
            endcase

        if (ap_start && !is_busy) {ap_start, is_busy, index} <= {2'b01, 32'b0};
        else if (is_busy && index == count) {is_busy, ap_done, status} <= {2'b01, status || enable};
        else if (is_busy && !writes) begin
            if (source[31] && target[31]) ram[to] <= ram[from] * factor + 32'(bias);
            index <= index + 1;
        end

        if (!ap_rst_n)
            {ap_start, ap_done, is_busy, global_enable, enable, status, s_axi_control_BVALID, s_axi_control_RVALID} <= '0;
    end
endmodule
